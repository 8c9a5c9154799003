"""A few fictional labelled documents and a tiny random BERT, for tests that train."""

import torch
from transformers import BertConfig, BertModel

from finevents.catalogue import Catalogue
from finevents_training.data.labelled import LabelledDocument, LabelledSet, Scope

CATALOGUE = Catalogue.default()
QUIET = ["今日两市高开，成交温和放大。", "央行开展逆回购操作，利率不变。"]


def labelled(text, event_type=None, /, **arguments):
    values = {role: [value] for role, value in arguments.items()}
    events = [{"type": event_type, "arguments": values}] if event_type else []
    return LabelledDocument(id=text, text=text, events=events)


def tiny_set():
    documents = [labelled(text) for text in QUIET]
    for name, other, number in [("远岫投资", "青禾银行", "300万"), ("林澈", "北辰证券", "52万")]:
        documents += [
            labelled(
                f"{name}将{number}股质押给{other}。",
                "share_pledge",
                pledgor=name,
                shares=number,
                pledgee=other,
            ),
            labelled(f"股东{other}减持{number}股。", "stake_decrease", holder=other, shares=number),
        ]
    return LabelledSet("tiny", documents, documents, Scope.of(documents, CATALOGUE))


def write_tiny_bert(folder):
    text = "".join(document.text for document in tiny_set().train) + CATALOGUE.model_dump_json()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(text) - {" "})]
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
        initializer_range=0.1,
    )
    BertModel(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
    return str(folder)
