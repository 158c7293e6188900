from knnlab.cli.app import main

main()
