# Hotels and other places to stay, as guests review them.
aspects:
  - name: staff
    contrast: polarity
    keywords: [
      staff, service, front desk, reception, receptionist, concierge, doorman, doormen, bellman, bellmen,
      bellhop, porter, clerk, employee, personnel, the manager, a manager, hotel manager, general manager,
      check in, checkin, checkout, very friendly, so friendly, was friendly, were friendly, is friendly,
      are friendly, super friendly, not friendly, unfriendly, very helpful, so helpful, was helpful,
      were helpful, is helpful, are helpful, super helpful, extremely helpful, and helpful, unhelpful, rude,
      courteous, polite, attentive, unprofessional, greeted
    ]
  - name: cleanliness
    contrast: polarity
    keywords: [
      clean, cleanliness, unclean, dirty, filthy, spotless, immaculate, tidy, grimy, grubby, stain, dust,
      dusty, mold, moldy, mould, mouldy, mildew, smell, smelly, odor, odour, musty, stink, stank,
      housekeeping, maid, hygiene, vacuum, bedbug, bug, cockroach, roach
    ]
  - name: comfort
    contrast: polarity
    keywords: [
      bed, mattress, pillow, duvet, blanket, linen, sheet, comfortable, uncomfortable, comfy, spacious,
      roomy, cramped, small room, tiny room, large room, room size, bathroom, shower, bathtub, tub, toilet,
      towel, toiletries, hot water, water pressure, air conditioning, air conditioner, aircon, heater,
      thermostat, furniture, decor, renovated, outdated, shabby
    ]
  - name: location
    contrast: polarity
    keywords: [
      location, neighborhood, neighbourhood, walking distance, minute walk, min walk, short walk, easy walk,
      walkable, block away, blocks from, close to, nearby, proximity, downtown, city center, city centre,
      town centre, central, subway, metro, tram, train station, bus stop, public transport, airport, beach,
      shopping, sightseeing, situated in
    ]
  - name: breakfast and dining
    contrast: polarity
    keywords: [
      breakfast, buffet, brunch, lunch, dinner, meal, food, menu, dining room, hotel restaurant,
      the restaurant, coffee, juice, pastry, croissant, waffle, pancake, omelet, omelette, egg, bacon,
      cereal, fruit, snack, cocktail, delicious, tasty
    ]
  - name: noise
    contrast: polarity
    keywords: [
      noise, noisy, loud, quiet, quieter, soundproof, sound proof, thin wall, paper thin, walls are thin,
      walls were thin, earplug, ear plug, could hear, can hear, siren, slamming, banging, barking, peaceful,
      kept awake, kept us awake, kept me awake
    ]
  - name: price
    contrast: polarity
    keywords: [
      price, pricey, pricy, overpriced, expensive, inexpensive, cheap, cheaper, affordable, cost, value,
      bargain, money, fee, charge, overcharged, surcharge, room rate, nightly rate, per night, deposit,
      refund, discount, rip off, ripoff, good deal, great deal
    ]
