"""Records the ids and embeddings that the tests expect, from sentence-transformers.

pip install -r requirements.txt && python record.py
"""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OUTPUT = Path(__file__).with_name("reference.jsonl")

EMBEDDED = [
    "The cat sits on the mat.",
    "A kitten is resting on a rug, while the rain keeps drumming on the roof.",
    "Interest rates rose again",
    "",
    "Cr\u00e8me br\u00fbl\u00e9e in \u6771\u4eac \U0001f600",
    " ".join(f"Sentence {i} runs past the model's limit." for i in range(40)),
]

TOKENIZED = [
    # Accents, composed and not, and letters with unusual lower cases.
    "Na\u00efve caf\u00e9, nai\u0308ve cafe\u0301, \u00c5ngstr\u00f6m \u212b Vi\u1ec7t",
    "\u0130stanbul \u0131 Stra\u00dfe \u1e9e \u039f\u0394\u039f\u03a3 \u01c5 \ufb01n",
    "z" + "\u0301" * 40 + "algo",
    # Marks that Unicode added or reclassified after version 8.
    "a\u1ac0b a\u2e43b a\u08e2b a\u166db a\u1734b a\u1885b a\ua9bdb a\U000111c9b",
    # Chinese, Japanese, Korean, and full-width forms.
    "\u6211\u7231\u5317\u4eac\u3002abc\u4e2ddef \uf900 a\U00020000b a\U0002b820b",
    "\u3053\u3093\u306b\u3061\u306f\u3001\u30ac\u30ae \ud55c\uad6d\uc5b4 \uff21\uff11\uff01",
    # Russian, Arabic, Hindi and Thai.
    "\u0419\u043e\u0434 \u0645\u064e\u0631\u062d\u0628\u0627 \u0939\u093f\u0902\u0926\u0940",
    "\u0e2a\u0e27\u0e31\u0e2a\u0e14\u0e35",
    # Emoji: joined, with a variation selector, a flag, a keycap, a skin tone, a recent one.
    "hi\U0001f600 \U0001f468\u200d\U0001f469\u200d\U0001f467 \u2665\ufe0f \U0001f1eb\U0001f1f7",
    "1\ufe0f\u20e3 \U0001f44d\U0001f3fd ok \U0001fae9 ok",
    # White space and invisible characters.
    " a\tb\r\nc\u00a0d\u2003e\u3000f\u2028g\u202fh\u1680i ",
    "\ufeffa\u200bb\u00adc\x00d\x0be\x0cf\x1cg\x85h\ufffdi\ue000j\x7fk",
    " \t\n",
    # Punctuation, special tokens and long words.
    "don't $5+3^2=`x`|~y \u201cquoted\u201d\u2014dash\u2026 \u00bfqu\u00e9? \u20ac9 ##ing",
    "a [MASK] b[SEP]c [mask] [ CLS ] [PAD][UNK] [unused0]",
    "a" * 100 + " " + "a" * 101 + " unaffable\u2603 antidisestablishmentarianism",
]


def main() -> None:
    """Writes one JSON object per text."""
    model = SentenceTransformer(MODEL, device="cpu")
    with OUTPUT.open("w", encoding="utf-8") as output:
        for text in EMBEDDED + TOKENIZED:
            encoding = model.tokenizer(text, truncation=True, max_length=model.max_seq_length)
            case = {"text": text, "ids": encoding["input_ids"]}
            if text in EMBEDDED:
                case["embedding"] = [round(float(x), 8) for x in model.encode(text)]
            print(json.dumps(case, separators=(",", ":")), file=output)


if __name__ == "__main__":
    main()
