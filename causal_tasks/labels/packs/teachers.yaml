# Teachers and professors, as their students review them.
aspects:
  - name: clarity
    contrast: polarity
    keywords: [
      explain, explanation, clear, unclear, clarity, clarify, confusing, vague, easy to understand,
      hard to understand, easy to follow, hard to follow, organized, disorganized, unorganized, ramble,
      tangent, off topic, mumble, accent, example, concise, straightforward, straight forward, incoherent,
      scatterbrained, unprepared, teach yourself, teach myself, pace
    ]
  - name: lectures
    contrast: polarity
    keywords: [
      lecture, boring, engaging, entertaining, interesting, uninteresting, monotone, dull, funny, hilarious,
      humor, humour, joke, witty, enthusiastic, enthusiasm, passionate, energetic, inspiring, stay awake,
      fall asleep, fell asleep, slide, powerpoint, power point, discussion, anecdote, story
    ]
  - name: helpfulness
    contrast: polarity
    keywords: [
      very helpful, so helpful, was helpful, were helpful, is helpful, are helpful, super helpful,
      extremely helpful, not helpful, and helpful, willing to help, happy to help, there to help,
      extra help, ask for help, need help, help students, unhelpful, office hour, approachable,
      unapproachable, accessible, available, unavailable, email, e mail, respond, very responsive,
      quick response, unresponsive, supportive, caring, patient, accommodating, encouraging,
      answer question, go out of his way, go out of her way, goes out of his way, goes out of her way,
      feedback, mentor
    ]
  - name: exams
    contrast: polarity
    keywords: [
      exam, test, quiz, quizzes, midterm, mid term, the final, a final, multiple choice, study guide,
      review sheet, review session, open book, open note, cumulative, trick question
    ]
  - name: grading
    contrast: polarity
    keywords: [
      grade, grader, marker, marking, curve, extra credit, partial credit, rubric, gpa, lenient, unfair,
      nitpicky, picky, points off, take off points
    ]
  - name: workload
    contrast: polarity
    keywords: [
      workload, work load, homework, hw, assignment, paper, essay, project, reading, textbook, text book,
      problem set, worksheet, lab report, coursework, busy work, busywork, lot of work, much work,
      ton of work, amount of work, time consuming, deadline, due date
    ]
  - name: rudeness
    contrast: mention
    keywords: [
      rude, arrogant, condescending, disrespectful, belittle, demeaning, insult, humiliate, patronizing,
      pompous, snide, snarky, jerk, egotistical, unprofessional, yell, berate, sexist, racist, talk down,
      feel stupid, feel dumb, full of himself, full of herself
    ]
