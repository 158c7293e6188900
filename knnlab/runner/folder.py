"""A result folder: one writer at a time, whole files only, and no harm to files of the user's."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from knnlab.errors import InputError, KnnlabError
from knnlab.files import write_whole
from knnlab.runner.locks import acquired
from knnlab.study.manifest import FORMAT, Manifest

MANIFEST = "manifest.json"
Files = Iterable[tuple[str, bytes]]  # a path within the folder, with / between parts, and content
log = logging.getLogger("knnlab")


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_object(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def _portable(digests: dict[str, str]) -> dict[str, str]:
    """Those of the files that have the same bytes on any machine."""
    return {
        name: digest
        for name, digest in digests.items()
        if name.endswith((".csv", ".md", ".tex")) and not name.startswith("tables/summary-time.")
    }


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._private = path, path / ".knnlab"
        self.store = self._private / "store.sqlite"
        self.last_run = self._private / "last-run.json"
        # The files that knnlab wrote, listed before they move into place, so that neither a kill
        # midway nor a lost manifest leaves any unclaimed.
        self._ledger = self._private / "written.json"

    def manifest(self) -> dict[str, Any]:
        """The manifest; empty if there is none that knnlab wrote."""
        manifest = read_object(self.path / MANIFEST)
        version = manifest.get("format_version")
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"{self.path / MANIFEST}: these results have format version {version}, "
                f"and this knnlab reads up to {FORMAT}. Upgrade knnlab, or choose another folder."
            )
        is_ours = isinstance(version, int) and isinstance(manifest.get("files"), dict)
        return manifest if is_ours else {}

    def finished_manifest(self) -> dict[str, Any]:
        manifest = self.manifest()
        if not manifest:
            raise InputError(
                f"{self.path}: no readable {MANIFEST} here. Give a folder that `knnlab run` wrote."
            )
        if read_object(self._ledger).get("unfinished"):
            raise InputError(
                f"{self.path}: a run stopped while writing here. Run the study again to finish it."
            )
        return manifest

    def _written(self) -> dict[str, str]:
        """The files here that knnlab wrote, with their digests."""
        manifest = self.manifest()
        listed = {**manifest["files"], MANIFEST: ""} if manifest else {}
        return {**listed, **read_object(self._ledger).get("files", {})}

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse to replace a file that knnlab did not write, or to write where it cannot."""
        written = self._written()
        for name in names:
            target = self.path / name
            existing = next(place for place in (target, *target.parents) if os.path.lexists(place))
            parent = target.parent if existing == target else existing
            if existing == target and (name not in written or target.is_dir()):
                problem = "is in the way, and knnlab did not write it"
            elif not parent.is_dir():
                problem = "is a file where a folder is needed"
            elif not os.access(parent, os.W_OK | os.X_OK):
                problem = "cannot be written"
            else:
                continue
            raise InputError(f"{existing} {problem}. Move it, or choose another folder with --out.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder, and wait until no other run is using it."""
        try:
            self._private.mkdir(parents=True, exist_ok=True)
            (self._private / ".gitignore").write_text("*\n")
            lock = acquired(self._private)
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot write results here: {error.strerror}. "
                "Choose another folder with --out."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def publish(self, files: Files, manifest: Manifest, unchanged: Iterable[str] = ()) -> None:
        """Write everything aside, then move it into place with the manifest last.

        Files of an earlier run that are not made again are removed, unless they were edited or
        are named in `unchanged`.
        """
        staging, earlier = self._private / "staging", self._written()
        try:
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            digests = {name: earlier[name] for name in unchanged}
            staged: dict[str, Path] = {}
            for name, content in files:
                staged[name] = staging / str(len(staged))
                staged[name].write_bytes(content)
                digests[name] = hashlib.sha256(content).hexdigest()
            whole = {**msgspec.to_builtins(manifest), "files": dict(sorted(digests.items()))}
            staged[MANIFEST] = staging / MANIFEST
            staged[MANIFEST].write_bytes((json.dumps(whole, indent=1) + "\n").encode())
            digests[MANIFEST] = ""
            reproduced = self._is_reproduced(whole)
            for name, digest in self._intact().items() if reproduced else ():
                staged.pop(name, None)
                digests[name] = digest
            self.check_free(staged)
            self._keep_edits(staged.keys() - {MANIFEST})

            self._note({**earlier, **digests}, reproduced, unfinished=not unchanged)
            for name, path in staged.items():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(self.path / name)
            for name in earlier.keys() - digests.keys():
                self._remove(name, earlier[name])
            self._note(digests, reproduced, unfinished=False)
        except OSError as error:
            raise KnnlabError(
                f"{self.path}: cannot write the results: {error.strerror}. "
                "Finished tasks are stored; mend that and run the same command again."
            ) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _is_reproduced(self, manifest: dict[str, Any]) -> bool:
        """Whether the folder came from elsewhere, as in a git clone, and holds the same results.

        Its files then stay, although times and images differ from machine to machine.
        """
        ledger, earlier = read_object(self._ledger), self.manifest()
        if not earlier or (ledger and not ledger.get("reproduced")):
            return False
        same_config = json.dumps(earlier.get("config")) == json.dumps(manifest["config"])
        return same_config and _portable(earlier["files"]) == _portable(manifest["files"])

    def _intact(self) -> dict[str, str]:
        """The manifest, and the files that are still as it records them."""
        recorded = self.manifest()["files"].items()
        same = {name: digest for name, digest in recorded if _digest(self.path / name) == digest}
        return {**same, MANIFEST: ""}

    def _keep_edits(self, names: Iterable[str]) -> None:
        """Copy aside each file that is about to be replaced and that the user has changed."""
        records = self.manifest().get("files", {}), read_object(self._ledger).get("files", {})
        for name in names:
            path = self.path / name
            if (digest := _digest(path)) and digest not in (own.get(name) for own in records):
                copy = shutil.copy(path, path.with_stem(f"{path.stem}.edited-{digest[:6]}"))
                log.warning(f"{path} had been edited. That version is now {copy}.")

    def _note(self, files: dict[str, str], reproduced: bool, unfinished: bool) -> None:
        noted = {"files": files, "reproduced": reproduced, "unfinished": unfinished}
        write_whole(self._ledger, json.dumps(noted).encode())

    def _remove(self, name: str, digest: str) -> None:
        root = self.path.resolve()
        path = root / name
        with suppress(OSError):  # It is gone already, or its folder holds other files.
            if path.resolve() == path and root in path.parents and _digest(path) == digest:
                path.unlink()
                for parent in path.parents[: path.parents.index(root)]:
                    parent.rmdir()
