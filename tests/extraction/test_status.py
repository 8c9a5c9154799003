import pytest

from tests.support.marked import events

PLEDGE_TABLE = (
    "股东 质押股数(股) 质押到期日\n{pledgor:远岫投资} {shares:8000000} 至解除质押登记之日止"
)


def statuses(event_type, marked, status=None):
    return " ".join(event.status for event in events(event_type, marked, status=status))


@pytest.mark.parametrize(
    ("event_type", "marked", "expected"),
    [
        ("stake_decrease", "{holder:远岫投资}已减持{shares:9万股}", "occurred"),
        ("stake_decrease", "{holder:远岫投资}拟在6个月内减持{shares:9万股}", "planned"),
        ("stake_decrease", "{holder:远岫投资}减持{shares:不超过9万股}", "planned"),
        ("stake_decrease", "减持计划实施完毕，{holder:远岫投资}累计减持{shares:9万股}", "occurred"),
        ("stake_decrease", "{holder:远岫投资}承诺六个月内不减持", "denied"),
        ("stake_decrease", "计划期限届满，{holder:远岫投资}未实施减持", "ended"),
        ("stake_increase", "{holder:远岫投资}增持{shares:9万股}，并承诺不减持", "occurred"),
        ("bid_win", "{winner:松屿电气}预中标{amount:2亿元}项目", "planned"),
        ("lawsuit", "{plaintiff:松屿电气}就合同终止提起诉讼", "occurred"),
        ("lawsuit", "{plaintiff:松屿电气}撤回起诉", "ended"),
        ("contract", "{party:松屿电气}未与临川银行签署任何协议", "denied"),
        ("executive_death", "{person:张某某}因病医治无效逝世", "occurred"),
        ("bankruptcy", "{company:青禾纸业}被宣告破产，股票将被终止上市", "occurred"),
        ("share_pledge", "{pledgor:远岫投资}将{shares:800万股}质押给临川银行", "occurred"),
        ("share_pledge", PLEDGE_TABLE, "occurred"),
        (
            "share_pledge",
            "{pledgor:远岫投资}质押{shares:800万股}，期限至办理解除质押为止",
            "occurred",
        ),
    ],
)
def test_the_wording_decides_when_the_model_gives_no_status(event_type, marked, expected):
    assert statuses(event_type, marked) == expected


@pytest.mark.parametrize("given", [None, "occurred", "planned"])
@pytest.mark.parametrize(
    ("event_type", "marked", "expected"),
    [
        ("share_pledge", "{pledgor:远岫投资}已将此前质押的{shares:800万股}解除质押。", "ended"),
        (
            "share_pledge",
            "{pledgor:远岫投资}将{trigger:质押}给临川银行的{shares:8万股}解押",
            "ended",
        ),
        ("share_pledge", "{pledgor:远岫投资}所持{shares:800万股}已办理质押解除手续", "ended"),
        ("share_pledge", "{pledgor:远岫投资}到期购回{shares:8万股}并解除质押", "ended"),
        ("share_pledge", "{pledgor:远岫投资}于3月5日解除了{shares:800万股}股份的质押", "ended"),
        (
            "share_pledge",
            "{pledgor:远岫投资}解除质押{shares:800万股}，解除后累计质押2000万股。",
            "ended",
        ),
        (
            "share_pledge",
            "关于股东股份解除质押的公告\n股东 股数 质押开始日期 质押解除日期\n"
            "{pledgor:远岫投资} {shares:8000000}",
            "ended",
        ),
        ("share_freeze", "{holder:远岫投资}被冻结的{shares:800万股}已解冻", "ended"),
        ("acquisition", "{acquirer:松屿电气}决定终止收购{target:岚汀能源}", "ended"),
        ("acquisition", "{acquirer:松屿电气}已完成以3亿元收购{target:岚汀能源}", "occurred"),
        ("acquisition", "{acquirer:松屿电气}拟收购{target:岚汀能源}", "planned"),
        ("bid_win", "{winner:松屿电气}预中标输电项目，金额{amount:2亿元}", "planned"),
        ("bankruptcy", "网传{company:青禾纸业}已申请破产的消息不属实", "denied"),
        ("bankruptcy", "{company:青禾纸业}否认破产传闻", "denied"),
        ("bankruptcy", "有媒体报道{company:青禾纸业}即将破产。公司回应：纯属谣言。", "denied"),
        ("accident", "{company:青禾纸业}：“厂区爆炸”系谣言", "denied"),
    ],
)
def test_plain_wording_overrules_the_model(event_type, marked, expected, given):
    assert statuses(event_type, marked, given) == expected


@pytest.mark.parametrize(
    ("event_type", "marked", "given"),
    [
        ("acquisition", "{acquirer:松屿电气}收购{target:岚汀能源}", "planned"),
        ("acquisition", "{acquirer:松屿电气}收购{target:岚汀能源}，存在终止收购的风险", "planned"),
        ("acquisition", "{acquirer:松屿电气}不排除终止收购{target:岚汀能源}", "planned"),
        ("acquisition", "交易告吹。{acquirer:松屿电气}年初称拟收购{target:岚汀能源}", "ended"),
        ("bankruptcy", "法院裁定终止{trigger:重整}程序，宣告{company:青禾纸业}破产", "occurred"),
        ("accident", "{company:青禾纸业}确认发生火灾，网传多人死亡不实", "occurred"),
        ("share_pledge", "{pledgor:远岫投资}质押{shares:8万股}，到期后解除质押", "occurred"),
        (
            "share_pledge",
            "{pledgor:远岫投资}质押{shares:8万股}，用于偿还借款以解除质押",
            "occurred",
        ),
    ],
)
def test_the_model_decides_the_rest(event_type, marked, given):
    assert statuses(event_type, marked, given) == given


def test_a_new_pledge_is_not_ended_by_the_release_before_it():
    text = (
        "{pledgor:远岫投资}{trigger:解除质押}{1.shares:6万股}，并将{2.shares:4万股}质押给临川银行"
    )
    assert statuses("share_pledge", text, "ended") == "ended occurred"


def test_a_new_pledge_is_not_ended_by_its_term():
    assert statuses("share_pledge", PLEDGE_TABLE, "ended") == "occurred"


@pytest.mark.parametrize("given", [None, ["ended", "occurred"]])
@pytest.mark.parametrize(
    "marked",
    [
        "{pledgor:远岫投资}解除质押{1.shares:800万股}，同日再质押{2.shares:500万股}。",
        "{pledgor:远岫投资}将{shares:800万股}{1.trigger:解除质押}后再{2.trigger:质押}给临川银行。",
        "关于股份解除质押及再质押的公告\n股东 解除质押股数 质押开始日期\n"
        "{pledgor:远岫投资} {1.shares:8000000}\n"
        "股东 质押股数 质押开始日期\n远岫投资 {2.shares:5000000}",
    ],
)
def test_a_release_and_a_new_pledge_stay_two_events(marked, given):
    assert statuses("share_pledge", marked, given) == "ended occurred"
