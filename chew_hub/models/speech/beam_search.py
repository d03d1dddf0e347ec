"""The paper's beam search, from speechbrain."""

import torch

from chew_hub.models.speech.speechbrain_loader import from_speechbrain

# speechbrain searches over text, so each token stands in as one character of a private-use plane.
_STAND_IN = 0xF0000


def beam_path(log_probs: torch.Tensor, blank: int, beam_size: int) -> torch.Tensor:
    """The token of each frame, for the likeliest sequence that the search finds in (frames, tokens)."""
    searcher = from_speechbrain("decoders.ctc", "CTCBeamSearcher")
    from torchaudio.functional import forced_align  # speechbrain has just loaded it.

    log_probs = log_probs.clamp(min=-60)[None]
    stand_ins = [chr(_STAND_IN + token) for token in range(log_probs.shape[2])]
    search = searcher(
        blank_index=blank,
        vocab_list=[*stand_ins, " "],
        beam_size=beam_size,
        beam_prune_logp=-12.0,
        token_prune_min_logp=-1.2,
        prune_history=True,
    )
    best = search.decode_log_probs(log_probs[0].numpy(), log_probs.shape[1])[0].text
    if not best:
        return torch.full((log_probs.shape[1],), blank)
    tokens = torch.tensor([[ord(character) - _STAND_IN for character in best]])
    return forced_align(log_probs, tokens, blank=blank)[0][0]
