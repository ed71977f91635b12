# Restaurants, cafes and bars, as diners review them.
aspects:
  - name: food
    contrast: polarity
    keywords: [
      food, dish, meal, cuisine, menu, entree, entrée, appetizer, starter, main course, dessert, portion,
      ingredient, chef, cook, overcooked, undercooked, taste, tasty, tasteless, flavor, flavour, flavorless,
      delicious, yummy, bland, soggy, greasy, salty, spicy, stale, burnt, crispy, juicy, tender, fresh,
      seasoned, inedible, mouthwatering, fried, grilled, roasted, sauce, gravy, broth, soup, salad,
      sandwich, burger, hamburger, cheeseburger, pizza, crust, pasta, spaghetti, lasagna, ravioli, gnocchi,
      risotto, noodle, ramen, pho, rice, sushi, sashimi, tempura, dumpling, dim sum, curry, naan, pad thai,
      taco, burrito, enchilada, quesadilla, fajita, nacho, salsa, guacamole, tapas, paella, falafel, hummus,
      kebab, steak, filet, ribeye, rib, brisket, bbq, barbecue, beef, pork, lamb, veal, chicken, duck,
      wings, bacon, sausage, ham, meat, meatball, seafood, fish, salmon, tuna, bass, halibut, cod, shrimp,
      prawn, lobster, crab, oyster, scallop, mussel, clam, calamari, octopus, egg, omelet, omelette,
      pancake, waffle, toast, bread, biscuit, bagel, pastry, cheese, tofu, vegetable, veggie, potato,
      tomato, mushroom, onion, garlic, bean, spinach, cake, cheesecake, pie, tiramisu, pudding, chocolate,
      gelato
    ]
  - name: service
    contrast: polarity
    keywords: [
      service, server, waiter, waitress, waitstaff, staff, host, hostess, bartender, barista, busboy,
      busser, sommelier, maitre d, cashier, employee, the manager, a manager, attentive, inattentive, rude,
      courteous, polite, impolite, unfriendly, very friendly, so friendly, was friendly, were friendly,
      is friendly, are friendly, super friendly, not friendly, accommodating, very helpful, so helpful,
      was helpful, were helpful, is helpful, are helpful, super helpful, extremely helpful, unhelpful,
      unprofessional, attitude, ignored, greeted, apologize, refill, long wait, the wait, no wait,
      minute wait, hour wait, wait time, we waited, i waited, had to wait, have to wait, kept waiting,
      left waiting, waited over, waited forever, slow, prompt, rushed, forgot, took forever, took our order,
      take our order
    ]
  - name: ambiance
    contrast: polarity
    keywords: [
      ambiance, ambience, atmosphere, decor, décor, interior, vibe, the setting, surroundings, dining room,
      dining area, patio, terrace, courtyard, rooftop, view, the lighting, dim lighting, soft lighting,
      dimly lit, candle, candlelit, fireplace, furniture, furnishings, booth, chair, artwork, cozy, cosy,
      romantic, intimate, elegant, stylish, chic, trendy, quaint, rustic, spacious, cramped, dingy, drab,
      shabby, tacky
    ]
  - name: noise
    contrast: polarity
    keywords: [
      noise, noisy, noisier, loud, louder, quiet, quieter, deafening, acoustics, volume, decibel, echo,
      blaring, raucous, rowdy, boisterous, racket, shout, hear, music, conversation, chatter, hushed
    ]
  - name: price
    contrast: polarity
    keywords: [
      price, pricey, pricy, overpriced, expensive, inexpensive, cheap, cheaper, affordable, cost, value,
      bargain, money, dollar, buck, budget, wallet, overcharged, surcharge, rip off, ripoff, good deal,
      great deal, exorbitant
    ]
  - name: drinks
    contrast: polarity
    keywords: [
      drink, beverage, cocktail, mocktail, martini, margarita, mojito, mimosa, sangria, wine, champagne,
      prosecco, beer, ale, lager, whiskey, whisky, bourbon, tequila, vodka, coffee, espresso, latte,
      cappuccino, tea, lemonade, soda
    ]
  - name: hygiene
    contrast: mention
    keywords: [
      dirty, filthy, unsanitary, unhygienic, grimy, cockroach, roach, rodent, rat, mouse, mice, fruit fly,
      mold, mould, moldy, hair in, sticky table, sticky floor, health inspector, health department
    ]
