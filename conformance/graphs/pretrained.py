"""Downloads pretrained models from Hugging Face and exports them. Run it under `scripts/with-tools --exporter`."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import timm
import torch
import transformers
from export import Precision, Source, export

SENTENCE = "A driver that runs on the processor lets a network be tested long before its hardware exists. "


class Call(torch.nn.Module):
    """A model behind a function of tensors that gives one tensor."""

    def __init__(self, model: torch.nn.Module, function: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.model = model
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.function(self.model, *inputs)


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def tokens(repository: str, count: int) -> torch.Tensor:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    return tokenizer(SENTENCE * count, truncation=True, max_length=count, return_tensors="pt").input_ids.int()


def classifier(name: str) -> Source:
    return Source(timm.create_model(name, pretrained=True).eval(), (noise(1, 3, 224, 224),))


def vision_transformer(repository: str) -> Source:
    model = transformers.AutoModel.from_pretrained(repository)
    return Source(Call(model, lambda model, image: model(image).last_hidden_state).eval(), (noise(1, 3, 224, 224),))


def dinov2(repository: str) -> Source:
    model = transformers.AutoModel.from_pretrained(repository)
    image = noise(1, 3, 224, 224)
    # It resizes its position table bicubically for each image, which TOSA cannot. That is a constant here.
    table = model.embeddings.interpolate_pos_encoding(model.embeddings(image), 224, 224).detach()
    model.embeddings.position_embeddings = torch.nn.Parameter(table)

    # The whole model would also make a mask that hides nothing, from 64-bit integers.
    def encode(model: torch.nn.Module, image: torch.Tensor) -> torch.Tensor:
        return model.layernorm(model.encoder(model.embeddings(image)).last_hidden_state)

    return Source(Call(model, encode).eval(), (image,))


def text_encoder(repository: str, count: int) -> Source:
    """Takes tokens, and a mask to add to the scores, which hides the last eighth."""
    model = transformers.AutoModel.from_pretrained(repository)
    model.pooler = None
    for name, buffer in list(model.embeddings.named_buffers()):
        setattr(model.embeddings, name, buffer.int())
    mask = torch.zeros(1, 1, 1, count)
    mask[..., count - count // 8 :] = -30

    def encode(model: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return model(ids, attention_mask=mask).last_hidden_state

    return Source(Call(model, encode).eval(), (tokens(repository, count), mask))


def language_model(repository: str) -> Source:
    """The step for a first token, whose time is that of reading the weights."""
    model = transformers.AutoModelForCausalLM.from_pretrained(repository)
    model.register_buffer("position", torch.zeros(1, 1, dtype=torch.int32))
    model.register_buffer("mask", torch.zeros(1, 1, 1, 1))

    def step(model: torch.nn.Module, ids: torch.Tensor) -> torch.Tensor:
        return model(ids, position_ids=model.position, attention_mask=model.mask, use_cache=False).logits

    return Source(Call(model, step).eval(), (tokens(repository, 1),))


def speech_encoder(repository: str) -> Source:
    model = transformers.WhisperModel.from_pretrained(repository).encoder
    # It looks up every position in order, with 64-bit indices, which TOSA lacks.
    table = model.embed_positions
    table.forward = lambda _: table.weight
    return Source(Call(model, lambda model, mel: model(mel).last_hidden_state).eval(), (noise(1, 80, 3000),))


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MODELS: dict[str, tuple[Callable[[], Source], Precision]] = {
    "resnet50_fp32": (partial(classifier, "resnet50.a1_in1k"), "fp32"),
    "resnet50_int8": (partial(classifier, "resnet50.a1_in1k"), "int8"),
    "efficientnet_b0_int8": (partial(classifier, "efficientnet_b0.ra_in1k"), "int8"),
    "dinov2_small_fp32": (partial(dinov2, "facebook/dinov2-small"), "fp32"),
    "minilm_512_fp32": (partial(text_encoder, MINILM, 512), "fp32"),
    "minilm_512_int8": (partial(text_encoder, MINILM, 512), "int8"),
    "distilgpt2_step_fp32": (partial(language_model, "distilbert/distilgpt2"), "fp32"),
    "distilgpt2_step_fp16": (partial(language_model, "distilbert/distilgpt2"), "fp16"),
    "whisper_tiny_encoder_fp32": (partial(speech_encoder, "openai/whisper-tiny"), "fp32"),
    # These are kept out of tuning.
    "vit_base_int8": (partial(vision_transformer, "google/vit-base-patch16-224"), "int8"),
    "distilbert_128_fp32": (partial(text_encoder, "distilbert/distilbert-base-uncased", 128), "fp32"),
    "resnet18_fp32": (partial(classifier, "resnet18.a1_in1k"), "fp32"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS, metavar="MODEL", help="of %(choices)s")
    parser.add_argument("--names", action="store_true", help="give each operator the name of its layer")
    args = parser.parse_args()
    for name in args.only:
        load, precision = MODELS[name]
        export(args.folder / name, load(), precision, args.names)
        print(f"exported {name}", flush=True)


if __name__ == "__main__":
    main()
