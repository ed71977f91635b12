"""Ways to state one link, for the checker's benchmark.

Model-written, after the checker was frozen, and never used to extend it. Each frame has a wording for an
increase and one for a decrease, as `increase/decrease`.
"""

STYLES = {
    "active": (
        "{a} [increases/decreases] {b}",
        "{a} [drives up/drives down] {b}",
        "{a} tends to [raise/reduce] {b}",
        "{a} [fuels/erodes] {b}",
        "{a} directly [strengthens/weakens] {b}",
        "{a} pushes {b} [up/down]",
        "cutting {a} [lowers/raises] {b}",
        "{a} can [improve/hurt] {b}",
    ),
    "passive": (
        "{b} is [increased/decreased] by {a}",
        "{b} is [pushed up/pushed down] by {a}",
        "{b} is [boosted/reduced] by higher {a}",
        "{b} is [positively/negatively] affected by {a}",
        "{b} gets [amplified/dampened] by {a}",
        "[higher/lower] {b} is caused by more {a}",
        "{b} is [lowered/raised] by a drop in {a}",
        "{b} is [helped along/held back] by {a}",
    ),
    "conditional": (
        "if {a} increases, then {b} will [increase/decrease]",
        "when {a} goes up, {b} [goes up/goes down]",
        "as {a} declines, {b} [falls/rises]",
        "{b} [grows/shrinks] whenever {a} grows",
        "when there is more {a}, there is [more/less] {b}",
        "should {a} rise, {b} would [climb/drop]",
        "{b} tends to [fall/rise] if {a} is lower",
        "once {a} picks up, {b} [picks up/tails off]",
    ),
    "nominal": (
        "an increase in {a} causes [an increase/a decrease] in {b}",
        "a reduction in {a} results in a [fall/rise] in {b}",
        "growth in {a} brings about a [gain/decline] in {b}",
        "a [rise/drop] in {b} stems from a rise in {a}",
        "{a} has a [positive/negative] impact on {b}",
        "the effect of {a} on {b} is [positive/negative]",
        "a surge in {a} triggers a [jump/slump] in {b}",
        "one consequence of rising {a} is [an increase/a reduction] in {b}",
    ),
    "comparative": (
        "more {a} means [more/less] {b}",
        "the higher the {a}, the [higher/lower] the {b}",
        "less {a} leads to [less/more] {b}",
        "greater levels of {a} produce [greater/smaller] levels of {b}",
        "with more {a} comes [more/less] {b}",
        "the less {a} there is, the [less/more] {b} there is",
        "higher {a} makes {b} [higher/lower]",
        "lower {a} translates into [lower/higher] {b}",
    ),
}
JOINTS = (". ", "; ", ", and ", ", while ", ". Moreover, ")
