from dataclasses import replace

from causal_tasks.report.terminal import format_table


def test_rows_keep_their_rank_and_reasons_follow(analysis):
    lines = format_table(analysis.effects).splitlines()
    assert " ".join(lines[2].split()) == "service 1,200 340 +2.00 +1.00 +0.80 to +1.20 +0.21 tentative"
    assert lines[3].startswith("pests")
    assert "not estimable" in lines[4]
    assert lines[-1] == "parking: Only 7 reviews are negative."
    assert len({len(line) for line in lines[:5]}) == 1


def test_the_truth_is_judged_against_each_interval(analysis):
    lines = format_table(analysis.effects, {"service": 1.1, "pests": -0.1, "parking": 0.0}).splitlines()
    assert [line.split()[-2:] for line in lines[2:5]] == [["+1.10", "yes"], ["-0.10", "no"], ["0.00", "-"]]


def test_control_characters_never_reach_the_terminal(analysis):
    text = "a\x1b[2J\r\n\x9b\u202eb"
    table = format_table([replace(analysis.effects[0], aspect=text, reason=text)])
    assert len(table.split("\n")) == 6
    assert table.replace("\n", "").isprintable()


def test_wide_characters_keep_the_columns_straight(analysis):
    effects = [replace(analysis.effects[1], aspect=name) for name in ("abcd", "接客")]
    narrow, wide = format_table(effects).splitlines()[2:4]
    assert narrow.removeprefix("abcd") == wide.removeprefix("接客")


def test_a_study_gets_a_summary_and_a_plain_table_gets_its_warnings(analysis):
    warning = "The groups still differ in length."
    assert "Fix first: service. The average rating could gain 0.21." in format_table(analysis.effects)
    assert warning not in format_table(analysis.effects)
    assert format_table([replace(analysis.effects[0], stars_at_stake=None)]).endswith(warning)
