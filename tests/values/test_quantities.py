from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finevents.catalogue import Catalogue
from finevents.values.numerals import read_numeral
from tests.support.marked import argument, events

quick = settings(max_examples=150)


def meaning(marked, event_type="stake_decrease"):
    found = argument(event_type, marked)
    return " ".join(filter(None, [found.value, found.value_max, found.unit, found.bound])) or None


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{shares:300万股}", "3000000 shares"),
        ("{shares:１，２３４．５万股}", "12345000 shares"),
        ("{shares:120萬股}", "1200000 shares"),
        ("{shares:1.2345亿股}", "123450000 shares"),
        ("{shares:1亿2500万股}", "125000000 shares"),
        ("{shares:三百五十万股}", "3500000 shares"),
        ("{shares:1 200 000 股}", "1200000 shares"),
        ("{shares:45,000,<br>000股}", "45000000 shares"),
        ("{shares:300\n万\n股}", "3000000 shares"),
        ("{shares:不超过 300 万股}", "3000000 shares max"),
        ("{shares:不超过三一九厂持有的20万股}", "200000 shares"),
        ("{shares:500万至800万股}", "5000000 8000000 shares"),
        ("{amount:3.5亿美元}", "350000000 USD"),
        ("{amount:2.3亿}项目", "230000000 CNY"),
        ("{amount:港币5,000万元}", "50000000 HKD"),
        ("{amount:新台币12亿元}", "1200000000 TWD"),
        ("{amount:HK$1,500万}", "15000000 HKD"),
        ("{amount:US$2,000,000}", "2000000 USD"),
        ("{amount:3亿元人民币}（约合4200万美元）", "300000000 CNY"),
        ("{amount:1.2万亿韩元}", "1200000000000 KRW"),
        ("{amount:20亿克朗}", "2000000000"),
        ("{amount:3000万坚戈}", "30000000"),
        ("{amount:3000万}阿根廷比索", "30000000"),
        ("{amount:5000万元以上、1亿元以下}", "50000000 100000000 CNY"),
        ("{amount:3千万元}", "30000000 CNY"),
        ("{amount:一点五亿元}", "150000000 CNY"),
        ("{amount:两亿元}", "200000000 CNY"),
        ("{amount:肆亿零捌佰玖拾玖万贰仟玖佰玖拾陆元整}", "408992996 CNY"),
        ("{amount:一千一百四十七元五角二分}", "1147.52 CNY"),
        ("{amount:500元}分三期支付", "500 CNY"),
        ("{amount:73,456,828.72元}", "73456828.72 CNY"),
        ("{amount:1-2亿元}", "100000000 200000000 CNY"),
        ("{amount:3至5千万元}", "30000000 50000000 CNY"),
        ("{amount:三至五亿元}", "300000000 500000000 CNY"),
        ("{amount:5000万～1亿港元}", "50000000 100000000 HKD"),
        ("{amount:8000元-1万元}", "8000 10000 CNY"),
        ("{amount:不低于1亿元（含）且不超过2亿元（含）}", "100000000 200000000 CNY"),
        ("{amount:不超过人民币2亿元，不低于人民币1亿元}", "100000000 200000000 CNY"),
        ("{amount:3000余万元}", "30000000 CNY min"),
        ("{amount:9亿多元}", "900000000 CNY min"),
        ("{amount:逾亿元}", "100000000 CNY min"),
        ("{amount:近千万元}", "10000000 CNY approx"),
        ("{amount:约合人民币6.45亿元}", "645000000 CNY approx"),
        ("{percent:２．１％}", "2.1 percent"),
        ("{percent:百分之五点五}", "5.5 percent"),
        ("{percent:3‰}", "0.3 percent"),
        ("{percent:1%-2%}", "1 2 percent"),
        ("{percent:1-2%}", "1 2 percent"),
        ("{percent:不超过公司总股本的2%}", "2 percent max"),
        ("{percent:不低于总股本的0.5%，不高于总股本的1%}", "0.5 1 percent"),
        ("{price:11.20元/股}", "11.2 CNY"),
        ("{price:每股3.8港元}", "3.8 HKD"),
    ],
)
def test_a_figure_is_read_exactly(marked, expected):
    assert meaning(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("减持{shares:800万}股", "8000000 shares"),
        ("减持{shares:30}万股", "300000 shares"),
        ("减持 {shares:30} 万股", "300000 shares"),
        ("减持{shares:30}<br>万股", "300000 shares"),
        ("减持不超过{shares:300万股}", "3000000 shares max"),
        ("减持不超过公司股份{shares:300万}股", "3000000 shares max"),
        ("减持{shares:300万股}左右", "3000000 shares approx"),
        ("金额{amount:1亿}元以上", "100000000 CNY min"),
        ("金额{amount:3.5亿}美元", "350000000 USD"),
        ("以{amount:3000}万收购", "30000000 CNY"),
        ("金额上限为人民币{amount:2亿元}", "200000000 CNY max"),
        ("不超过公司总股本的{percent:2}%", "2 percent max"),
        ("完成{amount:4亿元}B轮融资", "400000000 CNY"),
        ("完成{amount:5000万}B+轮融资", "50000000 CNY"),
        ("减持{shares:300万股}B股", "3000000 shares"),
        ("注册资本{amount:10亿}\n天眼查显示", "1000000000 CNY"),
        ("耗资{amount:10亿}\n股份已过户", "1000000000 CNY"),
        ("签约{amount:2亿元}", "200000000 CNY"),
        ("通过{amount:2亿元}", "200000000 CNY"),
        ("拟以{amount:1}-2亿元", "100000000 200000000 CNY"),
        ("拟以1-{amount:2亿元}", "100000000 200000000 CNY"),
        ("不低于1亿元且{amount:不超过2亿元}", "100000000 200000000 CNY"),
        ("不低于100万股，{amount:不超过2亿元}", "200000000 CNY max"),
        ("由5%降至{percent:3%}", "3 percent"),
        ("减持1,{shares:200万股}", "12000000 shares"),
        ("减持{shares:1.5}5亿股", "155000000 shares"),
        ("3月1日至3月5日{shares:20万股}", "200000 shares"),
        ("2019-3-5 {shares:20万股}", "200000 shares"),
    ],
)
def test_words_outside_the_span_count(marked, expected):
    assert meaning(marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "{amount:数亿元}",
        "{amount:数千万美元}",
        "{amount:十几亿元}",
        "{amount:三五亿元}",
        "{amount:上亿元}",
        "{amount:5000-1亿元}",
        "{amount:1,5亿元}",
        "{amount:1200}",
        "{amount:$3.5 million}",
        "{amount:300万股}",
        "{shares:3亿元}",
        "{shares:200万手}",
        "{shares:150}",
        "{shares:11.20 150}",
        "{shares:部分}",
        "{percent:全部}",
        "{percent:0.5}",
        "{shares:" + "9" * 40 + "股}",
    ],
)
def test_what_the_text_does_not_settle_is_null(marked):
    assert meaning(marked) is None


def test_a_figure_without_a_currency_has_none_beside_a_foreign_one():
    assert meaning("斥资{amount:3.5亿}收购，对价以美元支付") == "350000000"


def test_the_ends_of_a_price_range_go_to_their_roles():
    (event,) = events("share_repurchase", "回购价格{price_low:10}-{price_high:12.5元/股}")
    assert event.arguments["price_low"][0].value == "10"
    assert event.arguments["price_high"][0].value == "12.5"


def test_an_age():
    assert meaning("享年{age:七十八}岁", "executive_death") == "78 years"


def test_a_users_own_type_is_read_by_its_kinds():
    roles = {"firm": "name", "profit": "money", "staff": "number", "due": "date"}
    roles = {name: {"kind": kind, "label": name} for name, kind in roles.items()}
    catalogue = Catalogue(types={"result": {"label": "业绩", "parties": ["firm"], "roles": roles}})
    text = "{firm:青禾纸业}净利润为-{profit:1.2亿元}，裁员{staff:1.5万人}，{due:2024年6月}生效"
    (event,) = events("result", text, catalogue=catalogue)
    found = [arguments[0].value for arguments in event.arguments.values()]
    assert found == ["青禾纸业", "-120000000", "15000", "2024-06"]


def spell(number, digits, marks):
    """A number as it is written on a cheque."""
    for size, mark in zip((10**8, 10**4, 1000, 100, 10), marks, strict=True):
        if number >= size:
            high, low = divmod(number, size)
            zero = "零" if 0 < low < size // 10 else ""
            rest = zero + spell(low, digits, marks) if low else ""
            return spell(high, digits, marks) + mark + rest
    return digits[number]


@quick
@given(st.lists(st.sampled_from("0000123456789"), min_size=1, max_size=14), st.booleans())
def test_any_number_survives_being_spelled_out(digits, capital):
    number = int("".join(digits))
    style = (
        ("零壹贰叁肆伍陆柒捌玖", "亿万仟佰拾")
        if capital
        else ("零一二三四五六七八九", "亿万千百十")
    )
    assert read_numeral(spell(number, *style)) == number


@pytest.mark.parametrize(("text", "number"), [("一万五", 15000), ("两千五", 2500), ("十五", 15)])
def test_spoken_numerals(text, number):
    assert read_numeral(text) == number


@quick
@given(
    st.decimals("0.0001", "99999.9999", places=4),
    st.sampled_from([("", 1), ("万", 10**4), ("亿", 10**8)]),
    st.sampled_from(["", " ", "\n"]),
    st.integers(0, 2),
)
def test_the_value_does_not_depend_on_where_the_span_ends(number, scale, gap, inside):
    parts = [f"{number:,}", gap + scale[0] if scale[0] else "", gap + "元"]
    marked = "金额为{amount:" + "".join(parts[: inside + 1]) + "}" + "".join(parts[inside + 1 :])
    assert Decimal(argument("contract", marked + "。").value) == number * scale[1]
