# Packaged food and drink, as shoppers review it. Product names and the bare word "flavor", which
# shoppers use for the product itself, are left out.
aspects:
  - name: taste
    contrast: polarity
    keywords: [
      taste, tasty, tasteless, aftertaste, delicious, yummy, bland, very flavorful, so flavorful,
      flavorless, flavourless, no flavor, more flavor, much flavor, rich flavor, strong flavor, weak flavor,
      real flavor, lack flavor, full of flavor, bitter, sour, tangy, tart, salty, savory, savoury, spicy,
      rancid, overpowering, aroma, smell
    ]
  - name: texture
    contrast: polarity
    keywords: [
      texture, consistency of, creamy, creamier, smooth, silky, velvety, crunch, crunchy, crisp, crispy,
      chewy, gooey, fluffy, airy, dense, thick, soft, rock hard, too hard, icy, ice crystal, grainy, gritty,
      chalky, gummy, watery, runny, slimy, soggy, mushy, crumbly, rubbery, waxy, dry, mouthfeel, mouth feel
    ]
  - name: sweetness
    contrast: polarity
    keywords: [
      sweet, sweeter, sweetener, unsweetened, sugar, sugary, cloying, saccharine, syrupy, stevia, sucralose,
      aspartame, erythritol
    ]
  - name: ingredients
    contrast: polarity
    keywords: [
      ingredient, recipe, formula, reformulated, artificial, all natural, food additive, preservative,
      filler, chemical, gmo, corn syrup, palm oil, gum, carrageenan, dye, gluten, lactose, dairy free,
      non dairy, vegan, allergen, allergy, calorie, protein, carb, sodium, nutrition, healthy, healthier,
      unhealthy
    ]
  - name: fillings and toppings
    contrast: polarity
    keywords: [
      chunk, chunky, piece, swirl, ribbon, core, mix ins, mixin, add ins, the filling, coating, layer,
      ratio, skimp, skimpy, sparse
    ]
  - name: packaging
    contrast: polarity
    keywords: [
      packaging, the container, a container, this container, carton, lid, seal, resealable, wrapper, box,
      jar, pouch, label, dented, leak, hard to open, easy to open
    ]
  - name: price
    contrast: polarity
    keywords: [
      price, pricey, pricy, overpriced, expensive, inexpensive, cheap, cheaper, affordable, cost, value,
      bargain, money, dollar, penny, on sale, coupon, rip off, ripoff, shrinkflation
    ]
