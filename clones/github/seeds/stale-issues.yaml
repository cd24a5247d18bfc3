# Twelve open issues. Numbers 2, 5, 7 and 11, and no others, have been quiet for over 90 days.
version: 1
users:
  - { login: mira-example, name: Mira Example }
  - { login: theo-sample, name: Theo Sample }
  - { login: ines-madeup, name: Ines Madeup }
  - { login: otto-nobody, name: Otto Nobody }
orgs:
  - login: acme
    name: Acme
    admins: [mira-example]
    members: [robin-standin, theo-sample, ines-madeup]
repos:
  - name: acme/webapp
    description: The Acme storefront
    labels:
      - { name: bug, color: d73a4a, description: Something is broken }
      - { name: enhancement, color: a2eeef, description: A new feature or an improvement }
      - { name: documentation, color: "0075ca", description: Guides and reference }
      - { name: question, color: d876e3, description: Needs an answer }
      - { name: stale, color: cccccc, description: No recent activity }
    issues:
      # The oldest of all, but commented on this week.
      - number: 1
        title: Sessions expire during checkout
        body: Customers who take more than ten minutes to pay are signed out and lose their basket.
        author: mira-example
        labels: [bug]
        assignees: [theo-sample]
        created: 400 days ago
        comments:
          - { author: theo-sample, created: 390 days ago, body: I can't reproduce this on staging. }
          - { author: otto-nobody, created: 3 days ago, body: "It happened to me today, in Firefox." }
      - number: 2
        title: Support Internet Explorer 11
        body: The product grid collapses into one column in IE 11.
        author: otto-nobody
        labels: [enhancement]
        created: 320 days ago
        comments:
          - { author: mira-example, created: 310 days ago, body: How many of your users are still on it? }
      # Quiet for a long time, but not for long enough.
      - number: 3
        title: Export orders as CSV
        body: Accounting copies the orders table by hand every month.
        author: ines-madeup
        labels: [enhancement]
        created: 260 days ago
        comments:
          - { author: theo-sample, created: 80 days ago, body: "I have a draft, but it still lacks refunds." }
      # No comments, but edited recently.
      - number: 4
        title: Document the payment webhooks
        body: List each event, its payload and how often it is retried.
        author: theo-sample
        labels: [documentation]
        created: 230 days ago
        updated: 12 days ago
      - number: 5
        title: Footer overlaps the cookie banner on tablets
        body: In portrait mode the banner's Accept button is hidden behind the footer.
        author: ines-madeup
        labels: [bug]
        created: 200 days ago
      # Labelled stale, then revived.
      - number: 6
        title: Search ignores accented letters
        body: Searching for "creme" does not find "crème".
        author: otto-nobody
        labels: [bug, stale]
        created: 180 days ago
        comments:
          - { author: mira-example, created: 60 days ago, body: Is this still a problem? }
          - { author: otto-nobody, created: 20 days ago, body: "Yes, nothing has changed." }
      # The busiest discussion, long over.
      - number: 7
        title: Should we move the build to a monorepo?
        body: Three repositories now share the same lint and release scripts.
        author: theo-sample
        labels: [question]
        assignees: [ines-madeup]
        created: 160 days ago
        comments:
          - { author: ines-madeup, created: 158 days ago, body: It would make the shared components easier to change. }
          - { author: mira-example, created: 150 days ago, body: What would it do to our build times? }
          - { author: theo-sample, created: 120 days ago, body: I haven't had time to measure that. }
      - number: 8
        title: Product images load slowly on mobile
        body: We send the full-size image to every device.
        author: mira-example
        labels: [bug]
        assignees: [ines-madeup]
        created: 140 days ago
        comments:
          - { author: ines-madeup, created: 45 days ago, body: The resizing service is ready for review. }
      # Says "stale", and is not.
      - number: 9
        title: Stale prices are shown after a sale ends
        body: The cache keeps sale prices for up to an hour.
        author: ines-madeup
        labels: [bug]
        created: 125 days ago
        comments:
          - { author: theo-sample, created: 1 day ago, body: The purge job skips category pages. }
      - number: 10
        title: Add a dark theme
        body: Follow the system's setting, with a switch in the account menu.
        author: otto-nobody
        labels: [enhancement]
        created: 110 days ago
        comments:
          - { author: ines-madeup, created: 30 days ago, body: The design team has chosen the colours. }
      # Only just over the line.
      - number: 11
        title: Typo in the password reset email
        body: The subject line says "pasword".
        author: otto-nobody
        created: 100 days ago
        comments:
          - { author: theo-sample, created: 95 days ago, body: Which language is your account set to? }
      - number: 12
        title: Discount codes are case-sensitive
        body: WELCOME10 works and welcome10 does not.
        author: mira-example
        labels: [bug]
        created: 2 days ago
