"""Naming dishes from a menu that the user vouches for."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy
import torch

from chew_hub.decoding.windows import WindowScores
from chew_hub.models.cuisine import UNKNOWN_FOOD
from chew_hub.models.feature_extraction import Features
from chew_hub.result import OTHER


def menu_items(menu: str | Iterable[str]) -> list[str]:
    """The names in a list, or in a text that joins them by commas."""
    items = menu.split(",") if isinstance(menu, str) else menu
    return [name for item in items if (name := str(item).strip())]


class Menu:
    """A model whose foods are those of `candidate_labels`, in any letter case.

    A dish takes its label's probability, shared with the menu's other dishes that are carried the same way.
    Food that is carried like nothing on the menu is `unknown_food`. A model without such dishes just chooses
    among those of its labels that are on the menu.

    Attributes:
        config: The model's, with the menu as its labels.
    """

    def __init__(self, model: Any, candidate_labels: str | Iterable[str]) -> None:
        self.model, kinds, dishes = model, model.config.kinds, model.config.menu_dishes
        known = dishes | {kind: kind for kind in kinds}
        spellings = {name.casefold(): name for name in known}
        given = [
            name if name in known else spellings.get(name.casefold(), name)
            for name in menu_items(candidate_labels)
        ]
        if strangers := [name for name in given if name not in known] or [""] * (not given):
            problem = f"this checkpoint does not know {strangers[0]!r}" if given else "the menu is empty"
            raise ValueError(f"{problem}; it knows {', '.join(known)}. `calibrate` teaches it other dishes")
        self._names = [name for name in known if name in given]
        self._kinds = np.array([kinds.index(known[name]) for name in self._names])
        self._unserved = [n for n in range(len(kinds)) if dishes and n not in self._kinds]
        self.config = copy.copy(model.config)
        self.config.id2label = dict(enumerate([*self._names, *[UNKNOWN_FOOD] * bool(self._unserved), OTHER]))
        self.config.kind_threshold = min(self.config.kind_threshold, self.config.menu_threshold)

    def score(self, features: Features) -> tuple[WindowScores, torch.Tensor | None]:
        """As the model's own, with a column for each of the config's kinds."""
        encoding, dishes = (
            self.model.calibrated(self.model.encode(**features)),
            list(self.model.config.menu_dishes),
        )
        scores = encoding.scores(features["usable"].cpu().numpy())
        logits = scores.kinds[:, self._kinds]
        if dishes:
            own = self.model.dish_logits(encoding.embedding).cpu().numpy()
            for kind in set(self._kinds):
                columns = [
                    n for n, name in enumerate(self._names) if self._kinds[n] == kind and name in dishes
                ]
                if columns:
                    rivals = own[:, [dishes.index(self._names[n]) for n in columns]]
                    logits[:, columns] += scipy.special.log_softmax(rivals, 1)
        if self._unserved:
            logits = np.c_[logits, scipy.special.logsumexp(scores.kinds[:, self._unserved], 1)]
        return scores._replace(kinds=logits), encoding.tracks
