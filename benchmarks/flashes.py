"""Seeded, fictional flashes for the runs that need many."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice

from finevents.messages import News

_SYLLABLES = "澄川远岫青禾岚峰沧澜云栖松涛明泽瑞霖景曜星原柏晟"
_TRADES = ("科技", "电子", "医药", "材料", "能源", "股份")
_SENTENCES = (
    "{company}：股东{holder}拟减持不超过{number}万股。",
    "{company}公告，控股股东{holder}将其持有的{number}万股质押给{bank}。",
    "{company}：股东{holder}增持公司股份{number}万股。",
    "{company}：公司已累计回购股份{number}万股。",
    "今日两市成交{number}亿元，盘面整体平稳。",
)
_START = datetime(2024, 1, 1, tzinfo=UTC)


def endless_flashes(seed: int) -> Iterator[News]:
    """Four in five tell an event, and no two have the same id."""
    draw = random.Random(seed)

    def name(trade: str) -> str:
        return "".join(draw.sample(_SYLLABLES, 2)) + trade

    for number in count():
        text = _SENTENCES[number % len(_SENTENCES)].format(
            company=name(draw.choice(_TRADES)),
            holder=name("投资"),
            bank=name("银行"),
            number=draw.randrange(100, 9000),
        )
        published = _START + timedelta(minutes=number)
        yield News(id=f"{seed}-{number}", source="wire", text=text, published_at=published)


def flashes(how_many: int, seed: int = 0) -> list[News]:
    return list(islice(endless_flashes(seed), how_many))


def corrected(news: News) -> News:
    """The same item with a larger figure, and no `updated_at`: only its arrival says it is new."""
    assert news.text
    return news.model_copy(update={"text": news.text.replace("万", "0万").replace("亿", "0亿")})


def withdrawn(news: News) -> News:
    return News(id=news.id, source=news.source, withdrawn=True)
