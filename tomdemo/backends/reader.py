"""A small encoder-decoder that parses each line into statements, constrained to the schema and the story's words.

The encoder reads the whole case once, in lower case. While a line is decoded, cross-attention is biased towards that
line's tokens, by a different amount in each head, so the decoder stays aligned and can still attend to other lines.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM
from transformers.activations import NewGELUActivation

from tomdemo.backends.half_weights import has_half_kernel, pack_half_weights
from tomdemo.backends.linears import pack_weights, restrict_vocabulary
from tomdemo.backends.weights import load_network, save_network
from tomdemo.errors import RefusalError
from tomdemo.lemmas import split_words
from tomdemo.parsing.decoding import ConstrainedDecoder
from tomdemo.parsing.notation import END_OF_LINE, GENERIC_NAMES, PUNCTUATION_UNITS, split_units
from tomdemo.progress import Progress, ignore_progress
from tomdemo.records.base import ModelInfo
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import READER_VERBS, Line

MAX_TOKEN_COUNT = 1500
MAX_ATTENTION_BIAS = 5.0
"""The bias that the last head adds to its cross-attention logits for the current line. The first head adds none."""
PARSE_COUNT = 12
_ROLE_PREFIXES = {"story": "", "question": "Question: ", "option": "Option: "}
_CHARACTER_REPLACEMENTS = str.maketrans(
    {"“": '"', "”": '"', "\u2018": "'", "\u2019": "'", "—": " - ", "–": "-", "_": " ", END_OF_LINE: ","}
)
_PADDING_LINE_INDEX = -1


class Reader:
    def __init__(self, network: Any, tokenizer: Any, info: ModelInfo) -> None:
        self.network = network.eval()
        self.tokenizer = tokenizer
        self.info = info
        self._encode_unit_cached = lru_cache(maxsize=8192)(self._encode_unit)
        for module in network.modules():
            if isinstance(getattr(module, "act", None), NewGELUActivation):
                module.act = torch.nn.GELU("tanh")  # The same function, as one operation.

    @classmethod
    def load(
        cls, name: str, progress: Progress = ignore_progress, adapter: Path | None = None, revision: str | None = None
    ) -> Reader:
        return cls(*load_network(AutoModelForSeq2SeqLM, "reader", name, progress, None, adapter, revision))

    def freeze_weights(self) -> Reader:
        """Pack the weights for inference. The reader cannot then be trained or saved."""
        (pack_half_weights if has_half_kernel() else pack_weights)(self.network)
        return self

    @torch.inference_mode()
    def parse_lines(self, lines: Sequence[Line], progress: Progress = ignore_progress) -> list[Scenario]:
        """Return `PARSE_COUNT` parses: the greedy one, then seeded samples. Equal prefixes share a batch row."""
        source_tokens, source_line_indices = self._encode_source(lines)
        if len(source_tokens) > MAX_TOKEN_COUNT:
            raise RefusalError(
                f"The text has {len(source_tokens):,} tokens; the reader's limit is {MAX_TOKEN_COUNT:,} tokens."
            )
        device = self.network.device
        nouns = _list_candidate_nouns(lines)
        vocabulary = self._build_vocabulary(lines)
        columns_by_token = {token: column for column, token in enumerate(vocabulary.tolist())}
        encoder_states = self.network.get_encoder()(input_ids=source_tokens[None].to(device)).last_hidden_state
        decoders = [
            ConstrainedDecoder(lines, nouns, self._encode_unit_cached, Random(seed) if seed else None)
            for seed in range(PARSE_COUNT)
        ]
        rows = [(self.network.config.decoder_start_token_id, decoders)]
        cache = None
        while rows:
            target_line_indices = torch.tensor([[len(row_decoders[0].parsed_lines)] for _, row_decoders in rows])
            progress("Reading the story", int(target_line_indices.min()) / len(lines))
            attention_bias = self._build_attention_bias(source_line_indices.expand(len(rows), -1), target_line_indices)
            with restrict_vocabulary(self.network, vocabulary):
                output = self.network(
                    encoder_outputs=(encoder_states.expand(len(rows), -1, -1),),
                    attention_mask=attention_bias,
                    decoder_input_ids=torch.tensor([[last_token] for last_token, _ in rows], device=device),
                    cache=cache,
                    use_cache=True,
                )
            cache = output.cache
            logits = output.logits[:, 0].float().cpu()
            decoders_by_branch = defaultdict(list)
            for row, (_, row_decoders) in enumerate(rows):
                allowed_columns = [columns_by_token[token] for token in row_decoders[0].allowed_token_ids]
                probabilities = logits[row, allowed_columns].softmax(0).tolist()
                for decoder in row_decoders:
                    token = decoder.select_token(probabilities)
                    if decoder.allowed_token_ids:
                        decoders_by_branch[row, token].append(decoder)
            parent_rows = [row for row, _ in decoders_by_branch]
            if parent_rows and parent_rows != list(range(len(rows))):
                cache.reorder_cache(torch.tensor(parent_rows, device=device))
            rows = [(token, row_decoders) for (_, token), row_decoders in decoders_by_branch.items()]
        return [Scenario(lines=tuple(decoder.parsed_lines), reader=self.info) for decoder in decoders]

    def compute_losses(self, stories: Sequence[Sequence[Line]]) -> tuple[Tensor, Tensor]:
        """Return negative log-likelihoods [target token], and exact matches [line] under teacher forcing."""
        vocabulary = self._build_vocabulary([line for story in stories for line in story])
        source_tokens, source_line_indices = _pad_batch([self._encode_source(story) for story in stories])
        target_tokens, target_line_indices = _pad_batch([self._encode_target(story) for story in stories])
        device = self.network.device
        start_token = self.network.config.decoder_start_token_id
        with (
            torch.autocast(device.type, torch.bfloat16, enabled=self.network.dtype == torch.bfloat16),
            disable_input_dtype_casting(self.network),
            restrict_vocabulary(self.network, vocabulary),
        ):
            source_mask = (source_line_indices != _PADDING_LINE_INDEX).to(device)
            encoder_output = self.network.get_encoder()(input_ids=source_tokens.to(device), attention_mask=source_mask)
            logits = self.network(
                encoder_outputs=encoder_output,
                attention_mask=self._build_attention_bias(source_line_indices, target_line_indices),
                decoder_input_ids=torch.nn.functional.pad(target_tokens, (1, -1), value=start_token).to(device),
                use_cache=False,
            ).logits.cpu()
        target_mask = target_line_indices != _PADDING_LINE_INDEX
        logits = logits[target_mask].float()
        target_columns = torch.searchsorted(vocabulary, target_tokens[target_mask])
        line_ids = target_line_indices + 10_000 * torch.arange(len(stories))[:, None]
        _, batch_line_indices = line_ids[target_mask].unique(return_inverse=True)
        error_counts = torch.bincount(batch_line_indices, (logits.argmax(1) != target_columns).float())
        return torch.nn.functional.cross_entropy(logits, target_columns, reduction="none"), error_counts == 0

    def add_trainable_adapter(self, rank: int) -> None:
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
        self.network = get_peft_model(self.network, config)

    def save(self, output_directory: Path) -> None:
        save_network(self.network, self.tokenizer, self.info.name, output_directory)

    def _build_attention_bias(self, source_line_indices: Tensor, target_line_indices: Tensor) -> Tensor:
        """Return the additive cross-attention mask [story, head, target token, source token]."""
        head_biases = torch.linspace(0, MAX_ATTENTION_BIAS, self.network.config.num_heads)[:, None, None]
        source_line_indices = source_line_indices[:, None, None, :]
        bias = torch.where(target_line_indices[:, None, :, None] == source_line_indices, head_biases, 0.0)
        bias = bias.masked_fill(source_line_indices == _PADDING_LINE_INDEX, -1e4)
        return bias.to(self.network.device, self.network.dtype)

    def _encode_source(self, lines: Sequence[Line]) -> tuple[Tensor, Tensor]:
        texts = [f"{_ROLE_PREFIXES[line.role]}{_normalise_text(line.text)} {END_OF_LINE}" for line in lines]
        return _concatenate_lines(self.tokenizer(texts, add_special_tokens=False).input_ids)

    def _encode_target(self, lines: Sequence[Line]) -> tuple[Tensor, Tensor]:
        return _concatenate_lines([self._encode_units(split_units(line.statements)) for line in lines])

    def _build_vocabulary(self, lines: Sequence[Line]) -> Tensor:
        """Return the sorted tokens that a parse of `lines` may contain."""
        units = (*READER_VERBS["question"], "not", *PUNCTUATION_UNITS, *GENERIC_NAMES, *_list_candidate_nouns(lines))
        return torch.tensor(sorted(set(self._encode_units(units))))

    def _encode_units(self, units: Iterable[str]) -> list[int]:
        return [token for unit in units for token in self._encode_unit_cached(unit)]

    def _encode_unit(self, unit: str) -> tuple[int, ...]:
        tokens = self.tokenizer.encode(
            unit if unit in PUNCTUATION_UNITS else _normalise_text(unit), add_special_tokens=False
        )
        return tuple(tokens[-1:] if unit in PUNCTUATION_UNITS else tokens)


def _list_candidate_nouns(lines: Sequence[Line]) -> list[str]:
    return list(
        dict.fromkeys(word for line in lines for word in split_words(line.text) if word not in ("a", "an", "the"))
    )


def _normalise_text(text: str) -> str:
    """Fold case, and remove accents and typographic punctuation, most of which the tokenizer lacks."""
    decomposed_text = unicodedata.normalize("NFKD", text.casefold().translate(_CHARACTER_REPLACEMENTS))
    return "".join(character for character in decomposed_text if not unicodedata.combining(character))


def _concatenate_lines(tokens_by_line: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """Return the concatenated tokens, and the line index of each."""
    line_indices = [index for index, tokens in enumerate(tokens_by_line) for _ in tokens]
    return torch.tensor([token for tokens in tokens_by_line for token in tokens]), torch.tensor(line_indices)


def _pad_batch(rows: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    tokens, line_indices = zip(*rows, strict=True)
    return (
        pad_sequence(list(tokens), batch_first=True),
        pad_sequence(list(line_indices), batch_first=True, padding_value=_PADDING_LINE_INDEX),
    )
