"""Whether identical rows stay together, as the key `duplicates` says."""

from dataclasses import replace

from knnlab.data.dataset import Dataset
from knnlab.data.dealing import merge_groups
from knnlab.errors import counted


def _copies(dataset: Dataset) -> int:
    return len(dataset.rows) - int(dataset.copies.max()) - 1


def _stay_together(dataset: Dataset, duplicates: str) -> bool:
    return duplicates == "together" or (duplicates == "auto" and not dataset.copies_are_chance)


def with_copies_grouped(dataset: Dataset, duplicates: str) -> Dataset:
    if not (_copies(dataset) and _stay_together(dataset, duplicates)):
        return dataset
    if dataset.groups is None:
        return replace(dataset, groups=dataset.copies)
    return replace(dataset, groups=merge_groups(dataset.groups, dataset.copies))


def about_copies(dataset: Dataset, duplicates: str) -> str:
    """What was done with them and why, as a sentence; empty if there are none."""
    if not _copies(dataset):
        return ""
    if _stay_together(dataset, duplicates):
        done, reason = "stay together in every split", "they are too alike to be coincidence"
    else:
        done, reason = "count as ordinary samples", "they can be coincidence"
    if duplicates != "auto":
        reason = f"the study sets duplicates: {duplicates}"
    return f"Identical rows ({counted(_copies(dataset), 'copy', 'copies')}) {done}, as {reason}."
