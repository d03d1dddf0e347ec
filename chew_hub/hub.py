"""The Hub's rules, and uploading. Models and recordings of people go up as private by default."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi

CARD = "README.md"
# A card with this line may be written over. Any other is its owner's.
WRITTEN_BY = "<!-- Written by chew_hub on every save. Remove this line to keep your edits. -->"
# The Hub refuses a card with any other id. Those of single vendors' models are left out.
_LICENCES = re.compile(
    r"afl-3\.0|agpl-3\.0|apache-2\.0|artistic-2\.0|bsd(-2-clause|-3-clause(-clear)?)?|bsl-1\.0|c-uda|cc|cc0-1\.0"
    r"|cc-by-(2\.[05]|[34]\.0)|cc-by(-sa|-nc-nd)-[34]\.0|cc-by-nc(-sa)?-[234]\.0|cc-by-nd-4\.0"
    r"|cdla-(sharing-1|permissive-[12])\.0|ecl-2\.0|epl-[12]\.0|etalab-2\.0|eupl-1\.[12]|gfdl|gpl(-[23]\.0)?|isc"
    r"|lgpl(-2\.1|-3\.0|-lr)?|mit|mpl-2\.0|ms-pl|ncsa|odbl|odc-by|openrail(\+\+)?|osl-3\.0|pddl|postgresql"
    r"|(bigcode|bigscience|creativeml)-openrail-m|unlicense|wtfpl|zlib|other|unknown"
)


def licence_id(name: str, otherwise: str = "") -> str:
    """The Hub's id for a licence such as "CC BY 4.0". If it has none: `otherwise`, or else ValueError."""
    spelt = "-".join(name.lower().split())
    if not (otherwise or _LICENCES.fullmatch(spelt)):
        raise ValueError(f"the Hub has no licence {name!r}; give an id such as cc-by-4.0, mit or other")
    return spelt if _LICENCES.fullmatch(spelt) else otherwise


def is_hub_name(name: str) -> bool:
    """Whether `name` is a repository's, such as user/repo, and no folder's."""
    return bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)) and not Path(name).exists()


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
