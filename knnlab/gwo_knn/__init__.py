"""The paper's Algorithm 3, plain and compiled, and its readings."""
