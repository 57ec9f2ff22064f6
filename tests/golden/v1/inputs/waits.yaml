version: 1
waits:
  shipped:
    timeout: 20s
    all:
      - url: /
      - any:
          - text: "Done: ship"
          - The heading "Thank you" is visible
      - locator: h1
      - no-text: Declined
      - no-url: /login
      - no-locator: .spinner
