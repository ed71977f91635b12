# The protocol of Li, Culotta and Mattei (arXiv 2606.04286), for school reviews with a `state` column.
# It needs a GPU at the paper's size. docs/methods.md lists what whystars corrects even here.
name: paper
sources:
  - file: schools.csv
design: entity
model: finetuned
tuning: {base: distilbert/distilbert-base-uncased, max_tokens: 450, dropout: true}
standardise: state       # the mean rating, z-scored within state
window: {peak_years: 4}  # for each aspect, the four years in which most schools mention it
balanced: true           # as many treated schools as controls; `seed` draws another subsample
trim: false              # controls keep all their reviews
alpha: paper
headline: calibrated     # AIPW with the temperature-scaled propensity

# The paper's keywords, which follow Harris et al. (2022).
aspects:
  - name: bullying
    contrast: mention
    by_meaning: false
    keywords: [abuse, aggression, bully, coercion, cyberbullying, discrimination, exclusion, harassment, hazing,
      humiliation, intimidation, marginalization, ostracization, peer pressure, stalking, taunting, teasing,
      threatening, tormenting, victimization]
  - name: administration
    by_meaning: false
    keywords: [admin, administration, administrative, administrator, advisor, assistant, board, coach, counselor,
      dean, director, educator, faculty, governance, handle, head, headmaster, headmistress, leadership, management,
      policy, policymaker, principal, principle, professional, staff, superintendent, vice]
  - name: academic performance
    by_meaning: false
    keywords: [academic, achievement, assessment, benchmark, evaluation, exam, grade, performance, rate, rating,
      reputation, results, review, score, standard, star, success, test]
  - name: extracurricular
    by_meaning: false
    keywords: [art, athletics, band, basketball, cheerleading, choir, club, dance, debate, drama, extracurricular,
      football, music, orchestra, robotics, soccer, speech, sports, student council, swimming, team, tennis, theater,
      track, volleyball, volunteer]
  - name: curriculum
    by_meaning: false
    keywords: [ap, arts, assignment, book, course, curriculum, english, history, homework, language, lesson, math, pe,
      physical, project, reading, science, social, spanish, subject, writing]
