# Mobile and desktop apps, as their users review them.
aspects:
  - name: crashes and bugs
    contrast: mention
    keywords: [
      crash, bug, buggy, glitch, glitchy, freeze, froze, frozen, error, force close, black screen,
      blank screen, white screen, stopped working, not working, unresponsive, malfunction
    ]
  - name: ease of use
    contrast: polarity
    keywords: [
      interface, ui, ux, layout, design, redesign, navigate, intuitive, unintuitive, user friendly,
      easy to use, hard to use, simple to use, difficult to use, ease of use, usability, unusable,
      confusing, cluttered, clunky, sleek, button, icon, font, toolbar, dark mode, home screen
    ]
  - name: speed and battery
    contrast: polarity
    keywords: [
      speed, slow, slower, fast, faster, lag, laggy, sluggish, snappy, stutter, buffering, loading, latency,
      performance, battery, overheat, memory usage, storage space, cpu, takes forever
    ]
  - name: ads
    contrast: mention
    keywords: [
      ad, advert, advertisement, pop up, popup, banner, commercial, sponsored, unskippable
    ]
  - name: price
    contrast: polarity
    keywords: [
      price, pricey, overpriced, expensive, cheap, affordable, cost, money, subscription, subscribe,
      premium, paywall, pay to win, in app purchase, microtransaction, free trial, free version,
      paid version, pro version, fee, refund, billing, auto renew
    ]
  - name: sign-in
    contrast: polarity
    keywords: [
      login, log in, logout, log out, logged me out, sign in, signin, sign up, signup, password, passcode,
      passkey, username, verification, verify, authentication, two factor, 2fa, otp, captcha, fingerprint,
      face id, locked out, my account
    ]
  - name: support
    contrast: polarity
    keywords: [
      customer service, customer support, customer care, tech support, technical support, support team,
      support staff, support ticket, contacted support, emailed support, help desk, helpdesk, help center,
      live chat, chatbot, developer, dev, no response, no reply
    ]
