"""Any Hugging Face encoder, made to read our tokens: one id for each character."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from finevents.errors import SetupError
from finevents.inference.vocabulary import PAD, Vocabulary
from finevents.text.folding import fold
from finevents_training.networks.layers import MASKED

_ALWAYS_KNOWN = "".join(map(chr, range(33, 127))) + "“”‘’—…〇、。《》【】"
# These take a ready attention bias. Building one from a mask makes the host wait for the GPU.
_TAKE_A_BIAS = {"bert", "roberta", "xlm-roberta", "electra"}


def vocabulary_of(texts: Iterable[str]) -> Vocabulary:
    """The characters of the texts, as models see them after folding."""
    seen = {*fold("".join({*_ALWAYS_KNOWN}.union(*texts)))}
    usable = (c for c in seen if c.isprintable() and c != " " and ord(c) <= 0xFFFF)
    return Vocabulary("".join(sorted(c for c in usable if not "A" <= c <= "Z")))


def pretrained_vocabulary(name: str, texts: Iterable[str] = ()) -> Vocabulary:
    """The Chinese characters that are tokens of the encoder, and those of the texts."""
    tokens = _tokenizer(name).get_vocab()
    return vocabulary_of([*texts, *(t for t in tokens if len(t) == 1 and "一" <= t <= "鿿")])


def pretrained_embeddings(name: str, vocabulary: Vocabulary) -> Tensor:
    """The encoder's own vector for each of our ids."""
    return _select_rows(_model(name, layers=1), name, vocabulary)


class PretrainedEncoder(nn.Module):
    """`tokens[batch, length]` to `vectors[batch, length, width]`; 0 pads. BERT reads 512 tokens."""

    def __init__(self, name: str, vocabulary: Vocabulary, layers: int | None = None) -> None:
        """`name` is on the hub or a folder; `layers` keeps only the first so many."""
        super().__init__()
        self.model = _model(name, layers)
        rows = _select_rows(self.model, name, vocabulary)
        embedding = nn.Embedding(len(rows), rows.shape[1], padding_idx=PAD, _weight=rows)
        self.model.set_input_embeddings(embedding)
        if hasattr(self.model, "pooler"):
            self.model.pooler = None
        self.width: int = self.model.config.hidden_size

    def forward(self, tokens: Tensor) -> Tensor:
        embedded = self.model.get_input_embeddings()(tokens)
        if self.model.config.model_type in _TAKE_A_BIAS:
            mask = (tokens == PAD)[:, None, None, :].to(embedded.dtype) * MASKED
        else:
            mask = (tokens != PAD).long()
        vectors: Tensor = self.model(inputs_embeds=embedded, attention_mask=mask)[0]
        return vectors


def _load(loader: Any, name: str, **options: Any) -> Any:
    # The report of unused weights is noise: dropping heads and layers is the point.
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot load the encoder {name}: {str(error).splitlines()[0]}") from error


@cache
def _tokenizer(name: str) -> Any:
    tokenizer = _load(transformers.AutoTokenizer, name)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without one gives
        raise SetupError(f"the encoder {name} has no tokenizer files")
    return tokenizer


def _model(name: str, layers: int | None) -> Any:
    config = _load(transformers.AutoConfig, name)
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    return _load(transformers.AutoModel, name, config=config, dtype=torch.float32)


def _select_rows(model: Any, name: str, vocabulary: Vocabulary) -> Tensor:
    """A character that the tokenizer splits, as byte-level ones do, gets its pieces' mean."""
    tokenizer = _tokenizer(name)
    known, unknown = tokenizer.get_vocab(), tokenizer.unk_token_id or 0
    reserved = (tokenizer.pad_token_id, unknown, tokenizer.cls_token_id, tokenizer.sep_token_id)
    # Tokenizers drop white space, so our space and line break start out as two weak marks.
    characters = ["_", ";", *vocabulary.characters]
    split = tokenizer(characters, add_special_tokens=False)["input_ids"]
    pieces = [[unknown if token is None else token] for token in reserved] + [
        [known[c]] if c in known else ids or [unknown]
        for c, ids in zip(characters, split, strict=True)
    ]
    offsets = torch.tensor([0, *map(len, pieces[:-1])]).cumsum(0)
    flat = torch.tensor([piece for ids in pieces for piece in ids])
    return nn.functional.embedding_bag(flat, model.get_input_embeddings().weight.detach(), offsets)
