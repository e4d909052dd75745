"""Records the ids, answers and perplexity that the tests expect, from tokenizers and transformers.

pip install -r requirements.txt && python record.py
"""

import json
import random
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OUTPUT = Path(__file__).with_name("reference.json")

QUESTIONS = ["What is the capital of France?", "Write a story about a caf\u00e9 in \u6771\u4eac."]
ANSWER_TOKENS = 24

PASSAGE = Path(__file__).with_name("passage.txt")
# Enough for several passes of the Go model.
OPENING_TOKENS = 150

TEXTS = [
    "",
    "I'm sure they'll say it's 'fine', I'D not; we've 'd ''s don\u2019t",
    "In 1984, 3.14 + 12,000  7 = x2y \u00bd \u2167 \u0663\u0664 \uff11\uff12 \u00b2",
    # Accents, composed and not.
    "Na\u00efve caf\u00e9, nai\u0308ve cafe\u0301, \u00c5ngstr\u00f6m \u212b Vi\u1ec7t",
    " Stra\u00dfe z\u0301\u0301algo",
    # Chinese, Japanese, Korean, Russian, Arabic, Hindi and Thai.
    "\u6211\u7231\u5317\u4eac\u3002abc\u4e2ddef a\U00020000b",
    " \u3053\u3093\u306b\u3061\u306f\u3001 \ud55c\uad6d\uc5b4",
    "\u0419\u043e\u0434 \u0645\u064e\u0631\u062d\u0628\u0627",
    " \u0939\u093f\u0902\u0926\u0940 \u0e2a\u0e27\u0e31\u0e2a",
    # Emoji: joined, with a variation selector, a flag, a keycap, a skin tone, a recent one.
    "hi\U0001f600 \U0001f468\u200d\U0001f469\u200d\U0001f467 \u2665\ufe0f \U0001f1eb\U0001f1f7",
    "1\ufe0f\u20e3 \U0001f44d\U0001f3fd ok \U0001fae9 ok",
    # White space and invisible characters. The vocabulary lacks some bytes.
    " a\tb\r\nc\u00a0d\u2003e\u3000f\u2028g\u202fh\u1680i \u180e j\x85k  ",
    "def f():\n\n    return  1\n\t\t# x \n \n",
    "\ufeffa\u200bb\u00adc\x00d\x0be\x0cf\x1cg\ufffdi\ue000j\x7fk (\x04) .\x1d. \U00040000",
    "<|im_start|>user\nhi <|im_end|> \n<|im_end|><|im_end <repo_name>x<<|endoftext|>>",
    "a" * 101 + " " * 70 + "=" * 99 + " antidisestablishmentarianism",
]
PIECES = [
    *"  \n\t\r'.-(a1sdT\u00a0\u3000\u00e9\u0301\u4e2d\u00bd\U0001f600\x1c\x85\x04",
    "ll",
    "the",
    "<|im_end|>",
]


def main() -> None:
    """Writes the file."""
    # AutoTokenizer leaves out the step for digits that tokenizer.json has.
    tokenizer = Tokenizer.from_pretrained(MODEL)
    template = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).requires_grad_(False)
    chance = random.Random(1)
    texts = TEXTS + ["".join(chance.choices(PIECES, k=40)) for _ in range(30)]
    chats = []
    for question in QUESTIONS:
        message = {"role": "user", "content": question}
        prompt = tokenizer.encode(
            template.apply_chat_template([message], tokenize=False, add_generation_prompt=True)
        ).ids
        answer = model.generate(
            torch.tensor([prompt]), do_sample=False, max_new_tokens=ANSWER_TOKENS
        )[0, len(prompt) :]
        text = tokenizer.decode(answer.tolist())
        chats.append(
            {"question": question, "prompt": prompt, "answer": answer.tolist(), "text": text}
        )
    passage = torch.tensor([tokenizer.encode(PASSAGE.read_text(encoding="utf-8")).ids])

    def score(ids: torch.Tensor) -> dict[str, float]:
        return {"tokens": ids.numel(), "perplexity": model(ids, labels=ids).loss.exp().item()}

    recorded = {
        "texts": [{"text": text, "ids": tokenizer.encode(text).ids} for text in texts],
        "chats": chats,
        "whole": score(passage),
        "opening": score(passage[:, :OPENING_TOKENS]),
    }
    OUTPUT.write_text(json.dumps(recorded, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
