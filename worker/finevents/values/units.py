"""The words for currencies and other units, and the kinds of role they can measure."""

from finevents.catalogue import Kind
from finevents.values.patterns import any_of, pattern

_CURRENCY_WORDS = {
    "CNY": "人民币 RMB CNY ¥",
    "USD": "美元 美金 USD US$ $",
    "HKD": "港元 港币 HKD HK$",
    "EUR": "欧元 EUR €",
    "GBP": "英镑 GBP £",
    "JPY": "日元 日圆 JPY",
    "KRW": "韩元 韩圆 韩币",
    "TWD": "新台币 台币 NT$",
    "MOP": "澳门元 澳门币",
    "AUD": "澳元 澳币 澳大利亚元 A$",
    "CAD": "加元 加币 加拿大元 C$",
    "SGD": "新元 新币 新加坡元 S$",
    "NZD": "新西兰元 纽元",
    "CHF": "瑞士法郎 瑞郎",
    "SEK": "瑞典克朗",
    "NOK": "挪威克朗",
    "DKK": "丹麦克朗",
    "RUB": "卢布 俄罗斯卢布",
    "INR": "印度卢比",
    "IDR": "印尼盾 印尼卢比",
    "THB": "泰铢",
    "MYR": "林吉特 令吉 马币",
    "VND": "越南盾",
    "PHP": "菲律宾比索",
    "MXN": "墨西哥比索",
    "BRL": "雷亚尔 巴西雷亚尔",
    "ZAR": "兰特 南非兰特",
    "SAR": "沙特里亚尔",
    "AED": "阿联酋迪拉姆",
    "ILS": "谢克尔",
    "PLN": "兹罗提",
    "TRY": "土耳其里拉",
}
CURRENCIES = {word: code for code, words in _CURRENCY_WORDS.items() for word in words.split()}
# Several countries use each of these names.
UNCLEAR_CURRENCIES = ("克朗", "卢比", "比索", "法郎", "里亚尔", "迪拉姆", "第纳尔", "先令", "里拉")
HOME_CURRENCY = "CNY"
COUNTERS = (
    "手份张吨人名个家次笔年月日天平"  # a figure with one of these is neither shares nor money
)

_MEASURES: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys([*CURRENCIES, *UNCLEAR_CURRENCIES, "元", "圆", "块"], ("money", "price")),
    **dict.fromkeys(["%", "‰", "个百分点", "成"], ("percent",)),
    "股": ("shares",),
}


CURRENCY = any_of(CURRENCIES)
UNIT = rf"(?!股[东权]|成[都功立交])(?:{any_of(_MEASURES)})"
FOREIGN = pattern(any_of(word for word, code in CURRENCIES.items() if code != HOME_CURRENCY))


def measures(unit: str, kind: Kind) -> bool:
    return kind == "number" or kind in _MEASURES.get(unit, ())
