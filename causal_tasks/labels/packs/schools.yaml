# Schools, as parents and pupils review them. The five aspects and the core of their keywords follow
# Harris et al. (2022), as used by Li, Culotta and Mattei (arXiv 2606.04286). Words that mostly mean
# something else in a review (star, rating, head, social) are left out, and others are added.
aspects:
  - name: bullying
    contrast: mention
    keywords: [
      bully, cyberbully, cyber bully, abuse, aggression, coercion, discrimination, harassment, hazing,
      humiliation, intimidation, ostracization, peer pressure, stalking, taunting, teasing, threaten,
      torment, victimization, picked on, name calling, made fun of, make fun of, beaten up, beat up, shoved,
      punched, racist, racism, slur
    ]
  - name: administration
    contrast: polarity
    keywords: [
      administration, admin, principal, the principle, vice principle, headmaster, headmistress,
      headteacher, head teacher, head of school, superintendent, dean, director, leadership, the management,
      school management, poor management, mismanagement, school board, board of education, governor,
      trustee, policy, policymaker, front office, main office, district office, office staff, secretary,
      registrar, counselor, counsellor, advisor, bureaucracy
    ]
  - name: academic performance
    contrast: polarity
    keywords: [
      academic, achievement, assessment, benchmark, exam, examination, test, score, grades are, grades have,
      grades were, good grades, bad grades, poor grades, grade level, gpa, report card, proficiency,
      graduation rate, pass rate, dropout, honor roll, valedictorian, college acceptance, college admission,
      college readiness, college prep, national merit, state average, rigor, rigour, psat, gcse
    ]
  - name: extracurricular
    contrast: polarity
    keywords: [
      extracurricular, extra curricular, after school activity, after school program, afterschool, club,
      sport, athletics, coach, varsity, band, choir, orchestra, music, art class, art program, art show,
      art studio, performing arts, fine arts, visual arts, drama, theater, theatre, dance, debate, robotics,
      chess, cheerleading, baseball, basketball, football, soccer, softball, lacrosse, hockey, rugby,
      swimming, swim team, tennis, volleyball, wrestling, gymnastics, track team, track and field,
      cross country, student council, yearbook, field trip, talent show
    ]
  - name: curriculum
    contrast: polarity
    keywords: [
      curriculum, curricula, syllabus, coursework, course offering, course selection, elective, ap, ib,
      advanced placement, common core, lesson, homework, worksheet, workbook, textbook, assignment, math,
      mathematics, algebra, geometry, calculus, science, biology, chemistry, physics, english, literature,
      literacy, phonics, reading program, reading list, writing program, spelling, grammar, history,
      geography, social studies, spanish, french, mandarin, latin, foreign language, physical education, pe
    ]
