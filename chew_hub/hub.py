"""Uploading. Models and recordings of people go up as private unless the caller says otherwise."""

from pathlib import Path
from typing import Any

from huggingface_hub import HfApi

CARD = "README.md"
# A card with this line may be written over. Any other is its owner's.
WRITTEN_BY = "<!-- Written by chew_hub on every save. Remove this line to keep your edits. -->"


def is_owners_card(path: Path) -> bool:
    """Whether a card is there that this package may not write over."""
    return path.exists() and WRITTEN_BY.encode() not in path.read_bytes()


def upload(
    folder: str | Path,
    repo_id: str,
    repo_type: str,
    private: bool | None = None,
    token: str | bool | None = None,
    **options: Any,
) -> Any:
    """Creates the repository if need be. Only `private=False` allows a public one.

    `options` are those of `HfApi.upload_folder`, such as `commit_message` and `create_pr`.
    """
    api, is_private = HfApi(token=token), private is not False
    repo_id = api.create_repo(repo_id, repo_type=repo_type, private=is_private, exist_ok=True).repo_id
    there: Any = api.repo_info(repo_id, repo_type=repo_type)
    if is_private and there.private is False:
        raise ValueError(f"{repo_id} already exists and is public; pass private=False to publish there")
    has_card = any(file.rfilename == CARD for file in there.siblings or ())
    if (
        has_card
        and not is_owners_card(Path(folder, CARD))
        and is_owners_card(Path(api.hf_hub_download(repo_id, CARD, repo_type=repo_type)))
    ):
        options = {"ignore_patterns": CARD, **options}
    return api.upload_folder(repo_id=repo_id, repo_type=repo_type, folder_path=folder, **options)
