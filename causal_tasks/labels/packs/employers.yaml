# Employers, as current and former staff review them.
aspects:
  - name: pay
    contrast: polarity
    keywords: [
      pay, paid, underpaid, salary, wage, compensation, paycheck, bonus, commission, pay raise,
      annual raise, no raise, merit increase, stock option, equity, rsu, remuneration, hourly rate, money
    ]
  - name: benefits
    contrast: polarity
    keywords: [
      benefit, perk, insurance, healthcare, health plan, dental, 401k, pension, retirement, pto, vacation,
      time off, sick day, sick leave, annual leave, parental leave, maternity, paternity, tuition,
      reimbursement, employee discount, staff discount, free lunch, free food, gym membership
    ]
  - name: management
    contrast: polarity
    keywords: [
      management, boss, supervisor, leadership, leader, team lead, ceo, executive, director, vp, higher ups,
      micromanage, play favorites, play favourites, nepotism, bureaucracy, red tape, hr, human resources
    ]
  - name: work-life balance
    contrast: polarity
    keywords: [
      work life, life balance, worklife, wlb, long hours, working hours, flexible, inflexible, schedule,
      shift, overtime, workload, overworked, understaffed, short staffed, burnout, burn out, burnt out,
      stress, deadline, remote, hybrid, work from home, wfh, commute
    ]
  - name: career growth
    contrast: polarity
    keywords: [
      career, promotion, advancement, growth, opportunity, room to grow, move up, upward mobility, dead end,
      progression, training, onboarding, mentor, mentorship, professional development, learn a lot,
      new skill
    ]
  - name: culture
    contrast: polarity
    keywords: [
      culture, coworker, co worker, colleague, teammate, teamwork, camaraderie, collaborative, morale,
      work environment, workplace, toxic, office politics, gossip, clique, backstabbing, diversity,
      inclusive
    ]
  - name: layoffs
    contrast: mention
    keywords: [
      layoff, lay off, laid off, redundancy, made redundant, downsizing, restructuring, reorg, furlough,
      job cut, outsourcing, job insecurity, hiring freeze
    ]
