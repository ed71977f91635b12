# What simulated parents and pupils say. `{a|b}` is either wording, and `<child>` is the review's child.
#
# A topic speaks in `statements`, where any subject takes any of its group's endings, and in whole `sentences`.
# Statements can be joined two to a sentence, so a subject is short and carries its verb.
# An aspect's wording holds a keyword of that aspect in the schools pack, and of no other. The rest holds none.

openers: ["honestly,", "frankly,", "in our experience,", "this year", "these days", "I think", "I have to say",
  "we feel that", "in my opinion,", "so far", "from what I can see,", "I can say that", "overall,",
  "as of this spring,", "most families agree that", "I find that"]

children:
  parent: [my son, my daughter, our son, our daughter, my oldest, our youngest, my child, my grandson]
  pupil: [my brother, my sister, my little brother, my younger sister, my cousin]

names:
  first: [Alder, Aspen, Birch, Cedar, Clover, Copper, Eagle, Elm, Falcon, Fern, Fox, Granite, Harbor, Hawthorn,
    Heron, Hickory, Juniper, Lark, Laurel, Linden, Magnolia, Maple, Meadow, Mill, Oak, Orchard, Otter, Pine,
    Poplar, Prairie, Quail, Redwood, Sage, Silver, Spruce, Stone, Sycamore, Walnut, Willow, Wren]
  second: [Bay, Bend, Bluff, Brook, Canyon, Creek, Crossing, Falls, Field, Glen, Grove, Heights, Hill, Hollow,
    Lake, Park, Point, Ridge, Springs, Valley]
  last: [School, Academy, Community School]

topics:
  parent:
    statements:
      - subjects: ["<child> is", "<child> has been"]
        neutral: ["in {third|fourth|fifth|sixth|seventh|eighth} grade here", "a student here this year",
          "at this school {full time|for a second year|for a third year}"]
      - subjects: [we have been, our family has been]
        neutral: ["here for {two|three|four|six} years", "at this school since {kindergarten|August|January}",
          "in the district for {a year|a few years|a decade}"]
    sentences:
      neutral:
        - "we moved here {last summer|last fall|in the spring|two years ago} from {out of state|across town|the city}"
        - "<child> {started|enrolled|transferred} here in {August|September|January|kindergarten|sixth grade}"
        - "I am the parent of {two|three} {current|former} students"
        - "<child> {takes the bus|walks|rides a bike|gets a ride} to school {every day|most mornings}"
        - "we toured {two|three|four} schools in the area before {enrolling|deciding}"
        - "I do the {morning drop-off|afternoon pickup} {most days|twice a week}"
  pupil:
    statements:
      - subjects: [I have been, I was]
        neutral: ["a student here for {two|three|four} years", "at this school with <child>",
          "here from {fourth|fifth|sixth} grade on"]
    sentences:
      neutral:
        - "I am in {seventh|eighth|ninth|tenth} grade here"
        - "I {transferred|moved} here {last year|in the fall|halfway through the year}"
        - "I {walk|take the bus|ride my bike} to school with <child>"
        - "I am writing this as a {current|recent} student"

  buildings:
    statements:
      - subjects: ["the {building|campus|library|cafeteria|main hall|new wing|gym} is",
          "the {classrooms|hallways|facilities|buildings|restrooms} are"]
        positive: [bright and clean, beautifully maintained, spotless and welcoming, modern and spacious,
          in excellent condition, freshly painted and cheerful, full of natural light, lovely inside and out,
          beautifully renovated, always clean and tidy, comfortable in every season, well kept and inviting]
        negative: [dark and dirty, badly maintained, falling apart, cramped and run down, in terrible condition,
          damp and moldy, freezing cold all winter, badly in need of repair, filthy most days, old and crumbling,
          not fit for children, shabby and depressing]
      - subjects: ["the {playground|courtyard|schoolyard} is", "the {grounds|outdoor areas} are"]
        positive: [green and beautiful, clean and well kept, beautifully landscaped, spacious and lovely]
        negative: [covered in litter, cracked and dangerous, a muddy mess, overgrown and ugly]
    sentences:
      positive:
        - "the {renovation|remodel} left the whole {building|campus} looking {wonderful|beautiful|fantastic}"
        - "the custodians keep every {room|hallway|corner} {sparkling clean|in great shape|beautifully clean}"
        - "<child> loves the {bright|sunny|beautiful|spacious} new {library|classrooms|cafeteria|playground}"
        - "visitors always admire the {clean|beautiful|modern} {campus|building|facilities}"
        - "every classroom has {big sunny windows|lovely new furniture|plenty of light and fresh air}"
      negative:
        - "the roof leaks into the {classrooms|library|hallways|cafeteria} {whenever it rains|all winter}"
        - "the {heating|plumbing|air conditioning} breaks down {every month|constantly|again and again}"
        - "<child> hates the {filthy|smelly|broken|moldy} {restrooms|lockers|classrooms|water fountains}"
        - "paint is peeling off the {dirty|damp|cracked} {walls|ceilings} all over the {building|campus}"
        - "nobody ever fixes the broken {windows|desks|toilets|lights} in this {shabby|decaying} building"

  teachers:
    statements:
      - subjects: ["the teachers {are|have been}", "the teachers here are", "most of the teachers are",
          "our teachers are", "the homeroom teacher is", "every teacher we met is", "the classroom aides are",
          "our homeroom teacher is"]
        positive: [kind and patient, wonderfully caring, warm with every child, devoted to the kids,
          always happy to help, gentle and encouraging, generous with their time, truly supportive,
          a joy to talk to, thoughtful and attentive, great at listening to children, caring and dedicated,
          lovely with shy kids, full of warmth]
        negative: [cold and impatient, completely uncaring, harsh with the children, indifferent to the kids,
          never willing to help, rude and dismissive, too burned out to care, not supportive at all,
          unpleasant to talk to, bored and distant, bad at listening to children, irritable and unkind,
          short-tempered with shy kids, just there for the paycheck]
    sentences:
      positive:
        - "the teachers {truly|really|clearly} care about {every child|their students|each kid's happiness}"
        - "<child> {adores|loves|trusts} the {kind|caring|wonderful|patient} teachers"
        - "teachers {gladly|happily} {stay late|give up their lunch|come in early} to help a child"
        - "the teachers make <child> feel {loved|welcome|valued|safe and happy} every day"
        - "we get {warm|kind|lovely} {notes|messages|calls} home from the teachers"
      negative:
        - "the teachers {simply|just|clearly} do not care about {the children|their students|anyone}"
        - "<child> {dreads|avoids|dislikes} the {cold|uncaring|grumpy|impatient} teachers"
        - "teachers {sigh|roll their eyes|get annoyed} when a child {asks for help|is upset|falls behind}"
        - "the teachers make <child> feel {invisible|unwelcome|worthless|like a nuisance} every day"
        - "the teachers {ignore|never answer} our {notes|messages|calls}"

  bullying:
    statements:
      - subjects: ["{bullying|cyberbullying|harassment} {is|has been}", "the {bullying|teasing|taunting} is",
          "intimidation by older kids is"]
        negative: [out of control, a serious problem, "terrible {at recess|on the bus|at lunch}",
          getting worse every year, a daily misery, awful for the younger ones, a constant problem here]
    sentences:
      negative:
        - "<child> was {bullied|harassed|taunted|tormented} {for months|all year|at recess|on the bus}"
        - "<child> came home crying after being {bullied|threatened|humiliated|shoved} by {classmates|older kids}"
        - "a {gang|group|pair} of bullies made <child> miserable {all year|last term|for weeks}"
        - "there is far too much {bullying|name calling|teasing|harassment} {at lunch|online|between classes}"
        - "kids get {bullied|harassed|beaten up} here {every day|for no reason|for being different}"

  administration:
    statements:
      - subjects: ["the {principal|administration|front office|leadership|dean} {is|has been}",
          "the {new|vice|assistant} principal is", "the {school board|superintendent|office staff} is",
          "the {administrators|counselors} are"]
        positive: [excellent, responsive and fair, wonderfully organized, honest and open with families,
          great at solving problems, a pleasure to deal with, efficient and professional, outstanding,
          very good at communicating, impressively capable, reliable and helpful, doing a fantastic job]
        negative: [terrible, unresponsive and unfair, hopelessly disorganized, dishonest with families,
          useless at solving problems, a nightmare to deal with, slow and unprofessional, incompetent,
          very poor at communicating, not helpful at all, unreliable and evasive, doing an awful job]
    sentences:
      positive:
        - "the {principal|administration|dean} {handled|resolved} our {concern|request} {brilliantly|beautifully}"
        - "we {really appreciate|are grateful for|admire} the {strong|excellent|steady} {leadership|administration}"
        - "the {principal|counselor|front office} gave us {wonderful|excellent|great} advice about <child>"
        - "the {principal|administration|superintendent} never fails to impress us"
      negative:
        - "the {principal|administration|dean} {botched|ignored} our {concern|request} {completely|for months}"
        - "we are {fed up with|frustrated by|tired of} the {weak|chaotic|clueless} {leadership|administration}"
        - "the {principal|counselor|front office} gave us {useless|terrible|wrong} advice about <child>"
        - "the {principal|administration|superintendent} never keeps a promise"

  academic performance:
    statements:
      - subjects: ["{test scores|exam results|the academics} {are|have been}", "the state test scores are",
          "{academic achievement|the graduation rate|academic performance} is", "the benchmark scores are"]
        positive: [excellent, among the best in the county, impressive year after year, outstanding,
          strong and getting better, something to be proud of, wonderfully high, consistently great,
          better than we had hoped, very strong across the board]
        negative: [terrible, among the worst in the county, disappointing year after year, dismal,
          weak and getting worse, an embarrassment, shockingly low, consistently poor,
          worse than we had feared, not good at all]
    sentences:
      positive:
        - "<child> {earned|got} {excellent|wonderful|fantastic} scores on the {state|spring|final} {tests|exams}"
        - "students here do {brilliantly|very well|wonderfully} on {state tests|their exams|every assessment}"
        - "we are {thrilled|delighted|impressed} with the {academic progress|test scores|academic results}"
        - "<child> is {thriving|excelling|flourishing} academically"
      negative:
        - "<child> {had|got} {poor|awful|dreadful} scores on the {state|spring|final} {tests|exams}"
        - "students here do {badly|very poorly|terribly} on {state tests|their exams|every assessment}"
        - "we are {unhappy|disappointed|frustrated} with the {academic progress|test scores|academic results}"
        - "<child> is {failing|falling behind|going backwards} academically"

  extracurricular:
    statements:
      - subjects: ["the {sports|music|drama|robotics|soccer|dance} program is", "the {band|choir|orchestra} is",
          "the {chess|debate|drama} club is", "the {clubs|extracurriculars|field trips|sports teams} are"]
        positive: [fantastic, a lot of fun, wonderfully run, a real highlight, exciting and open to everyone,
          terrific for building confidence, lively and popular, a great way to make friends, first class,
          a delight for the kids]
        negative: [awful, no fun at all, badly run, a real letdown, dull and poorly attended, a waste of time,
          underfunded and neglected, a disorganized mess, a joke, a disappointment for the kids]
    sentences:
      positive:
        - "<child> {loves|really enjoys|has a wonderful time in} {band|choir|soccer|basketball|robotics|drama}"
        - "there is a {wonderful|great|fantastic} choice of {clubs|sports|extracurriculars}"
        - "the {football|volleyball|tennis|swimming} coach {inspires|brings out the best in} the kids"
        - "the {spring|winter} {talent show|band concert|theater production} was {wonderful|a joy|superb}"
      negative:
        - "<child> {hates|regrets joining|has a miserable time in} {band|choir|soccer|basketball|robotics|drama}"
        - "there is a {pitiful|poor|dismal} choice of {clubs|sports|extracurriculars}"
        - "the {football|volleyball|tennis|swimming} coach {discourages|wastes the time of} the kids"
        - "the {spring|winter} {talent show|band concert|theater production} was {dreadful|a mess|a flop}"

  curriculum:
    statements:
      - subjects: ["the curriculum {is|has been}", "the {math|science|English|history} curriculum is",
          "the {math|science|Spanish} lessons are", "the {homework|coursework|reading program} is",
          "the {electives|textbooks|assignments} are"]
        positive: [rich and engaging, thoughtfully designed, excellent, creative and interesting,
          well planned and rewarding, fresh and inspiring, clear and enjoyable, great preparation for life,
          wonderfully varied, stimulating in the best way]
        negative: [thin and boring, poorly designed, terrible, repetitive and dull, badly planned and pointless,
          stale and outdated, confusing and tedious, poor preparation for life, not interesting at all,
          mindless busywork]
    sentences:
      positive:
        - "<child> {loves|really enjoys|is fascinated by} the {math|science|history|French|geography} lessons"
        - "we {love|admire|appreciate} the {creative|rich|well-rounded} {curriculum|coursework|reading list}"
        - "the {homework|curriculum|science coursework} {sparks real curiosity|makes learning a pleasure}"
        - "the school offers {wonderful|excellent|exciting} {electives|AP classes|foreign language classes}"
      negative:
        - "<child> {hates|is bored by|learns nothing from} the {math|science|history|French|geography} lessons"
        - "we {dislike|are tired of|resent} the {shallow|narrow|outdated} {curriculum|coursework|reading list}"
        - "the {homework|curriculum|science coursework} {kills all curiosity|makes learning tedious}"
        - "the school offers {hardly any|only useless|very poor} {electives|AP classes|foreign language classes}"
