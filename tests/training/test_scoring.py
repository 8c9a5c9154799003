from finevents_training.data.labelled import LabelledDocument, LabelledEvent, Scope
from finevents_training.report import Evaluation, html_report
from finevents_training.scoring import Counts, Scores
from tests.support.training import CATALOGUE


def sale(status=None, **arguments):
    values = {role: [value] for role, value in arguments.items()}
    return LabelledEvent(type="stake_decrease", status=status, arguments=values)


def scored(labelled, predicted, strict=False, **fields):
    document = LabelledDocument(id="1", text="略", events=labelled, **fields)
    scores = Scores(Scope.of([document], CATALOGUE), strict)
    scores.add(document, predicted)
    return scores


TWO = [sale(holder="甲", shares="1万"), sale(holder="乙", shares="2万")]


def test_right_values_in_wrong_records_lose_only_the_record_metrics():
    scores = scored(TWO, [sale(holder="甲", shares="2万"), sale(holder="乙", shares="1万")])
    assert scores.total("record") == Counts(2, 4, 4)
    assert scores.total("argument") == Counts(4, 4, 4)
    assert scores.total("exact") == Counts(0, 2, 2)
    assert scores.total("detection") == Counts(1, 1, 1)
    assert sum(scores.by_role.values(), Counts()) == scores.total()


def test_width_space_markup_and_a_final_unit_are_no_difference():
    assert scored(TWO[:1], [sale(holder="<b>甲</b>", shares="１ 万股")]).total().f1 == 1


def test_what_a_set_does_not_label_counts_only_if_it_has_statuses():
    predicted = [
        sale("planned", holder="甲", price="9元"),
        LabelledEvent(type="lawsuit", arguments={"date": ["今日"]}),
    ]
    assert scored([sale(holder="甲")], predicted).total() == Counts(1, 1, 1)
    complete = scored([sale("occurred", holder="甲")], predicted)
    assert (complete.total(), complete.status_accuracy) == (Counts(1, 3, 1), 0)


def test_further_records_of_a_partial_document_count_only_when_strict():
    assert scored(TWO[:1], TWO, partial=True).total() == Counts(2, 2, 2)
    assert scored(TWO[:1], TWO, partial=True, strict=True).total() == Counts(2, 4, 2)


def test_an_event_in_a_quiet_document_is_a_false_alarm():
    assert (scored([], TWO).false_alarms, scored([], []).false_alarms) == (1, 0)


def test_the_report_marks_errors_in_the_text_and_keeps_it_text():
    text = "甲减持1万股，乙减持2万股。&lt;script&gt;alert(1)"
    document = LabelledDocument(id="<img src=x>", text=text, events=TWO[:1])
    evaluation = Evaluation("<dev>", Scores(Scope.of([document], CATALOGUE)))
    evaluation.add(document, [sale(holder="甲", shares="2万")])
    page = html_report([evaluation])
    assert '减持<mark class="missed" title="shares">1万</mark>股，乙' in page
    assert '减持<mark class="wrong" title="shares">2万</mark>股。' in page
    assert not any(markup in page for markup in ("<script", "<img", "<dev>"))
