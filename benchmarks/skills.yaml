# Model-labelled, and written before any tuning. Of each list of requests, the first, third and so on were used to
# choose thresholds, and the others were held out.
skills:
  send-quote:
    description: Prepare a price quote for a prospect, with our rate card, discount limits and validity period.
    requests:
      - Draft a quote for Globex for 40 seats
      - Initech wants to know what 200 licences would cost, can you put an offer together?
      - I need pricing to send to a new prospect
      - put together a quotation for the Hansen deal with 10% off
  chase-invoice:
    description: Write a payment reminder for an overdue customer invoice, from a friendly nudge to a final notice.
    requests:
      - Acme still hasn't paid invoice 1042. Write them a reminder
      - Nudge Globex about the money they owe us
      - this bill is 60 days late and I want to send a final notice
      - Can you chase the overdue invoice from March?
  expense-claim:
    description: Help an employee file an expense claim and get reimbursed. Covers receipts, per diems and approval.
    requests:
      - How do I get reimbursed for a client dinner?
      - I paid for a taxi out of my own pocket and want the money back
      - help me file my expenses from the Berlin trip
      - I lost a receipt. Can I still claim the lunch?
  book-travel:
    description: Plan and book a business trip within the travel policy, including flights, trains and hotels.
    requests:
      - I need to fly to Lisbon next week for a client visit
      - Find me a hotel for the conference in Munich
      - plan my business trip to Chicago
      - Can I take the train to Paris in first class and how do I book it?
  onboard-employee:
    description: Checklist for a new hire's first week, with accounts, equipment, buddy and introductions.
    requests:
      - Priya starts on Monday. What do we need to set up?
      - make an onboarding plan for our new designer
      - We have a new joiner next week
      - What should a new hire's first days look like?
  offboard-employee:
    description: Steps when an employee leaves the company, such as revoking access, returning equipment and the exit interview.
    requests:
      - Tom's last day is Friday. What has to happen?
      - Someone on my team resigned and I need the leaver checklist
      - revoke everything for an employee who is leaving
      - Run the offboarding for Marta
  job-posting:
    description: Write a job advert for an open role in our voice, with responsibilities, requirements and salary range.
    requests:
      - Write a job ad for a senior backend engineer
      - We're hiring an office manager and need text for the careers page
      - draft a posting for the open sales role
      - I need a vacancy description for a data analyst
  interview-plan:
    description: Design interview questions and a scorecard for assessing a job candidate.
    requests:
      - What should I ask the PM candidate tomorrow?
      - Build a scorecard for the frontend interviews
      - I'm interviewing someone for support and need questions
      - help me prepare to assess an applicant
  incident-postmortem:
    description: Write a blameless postmortem after an outage, with timeline, root cause and follow-up actions.
    requests:
      - Write up yesterday's outage
      - We need a root cause analysis for the database failure last week
      - draft the postmortem for the login incident
      - Now that the site is back let's document what went wrong and why
  outage-notice:
    description: Write a status page notice telling customers about an ongoing outage or degraded service.
    requests:
      - The API is down right now. What do we tell customers?
      - draft something for the status page
      - Checkout is slow for everyone and we need a public notice
      - Write a customer message about the ongoing disruption
  release-notes:
    description: Turn merged changes into release notes or a changelog entry for a new version.
    requests:
      - Write the release notes for 2.4
      - turn these merged PRs into a changelog
      - We ship tomorrow and need a what's new text
      - List what changed in this version for our users
  code-review:
    description: Review a pull request or diff for correctness, tests, security and our coding conventions.
    requests:
      - Can you review this pull request?
      - Look over this diff and tell me if anything is wrong
      - check my patch against our conventions
      - Is this code ready to merge?
  bug-report:
    description: File a clear bug report with steps to reproduce, expected and actual behaviour, and severity.
    requests:
      - The export button crashes the app. Help me file it
      - write a bug ticket for the broken date picker
      - I found a defect and want to report it to engineering
      - Turn this error into an issue with repro steps
  deploy-rollback:
    description: Roll back a bad production deployment to the previous version safely.
    requests:
      - The last deploy broke production. How do I revert it?
      - roll back to the previous build
      - We need to undo this morning's release
      - Walk me through a rollback
  sql-report:
    description: Write SQL queries against our data warehouse to answer questions about revenue, signups and usage.
    requests:
      - Write a query for signups per week
      - How do I pull monthly revenue by country from the warehouse?
      - I need SQL for active users in March
      - get me the usage numbers per account from the database
  refund-request:
    description: Decide on and answer a customer's request for a refund, following the refund policy.
    requests:
      - A customer wants their money back after 20 days
      - Can we refund Initech's annual plan?
      - reply to this refund request
      - They were charged twice and ask us to pay it back
  angry-customer:
    description: Reply to an upset customer's complaint with an apology, ownership and a next step.
    requests:
      - This client is furious about our support. Help me answer
      - write an apology to a customer who complained
      - How do I calm down an unhappy user?
      - Respond to this nasty email from a customer
  renewal-prep:
    description: Prepare for a customer's contract renewal, with usage, churn risk and upsell options.
    requests:
      - Acme's contract ends in March. Get me ready for the renewal call
      - Is Globex likely to churn and what can we offer?
      - prep the renewal for Hansen
      - Their subscription is up next month and I want to upsell
  nda-review:
    description: Check a non-disclosure agreement against our standard terms and flag clauses for legal.
    requests:
      - A partner sent over their NDA. Is it OK to sign?
      - check this confidentiality agreement
      - Which clauses in this non-disclosure should legal see?
      - They want a five year mutual NDA before we talk
  vendor-purchase:
    description: Request a purchase of software or services from a new vendor, with purchase order and budget approval.
    requests:
      - I want to buy a Figma subscription for the team
      - How do I raise a purchase order?
      - we'd like to bring in a new supplier for translations
      - Who has to approve spending 5k on a new tool?
  security-questionnaire:
    description: Answer a customer's security questionnaire about SOC 2, encryption and access controls.
    requests:
      - A prospect sent a 90 question security assessment
      - Fill in this form about our encryption and SOC 2
      - help with the vendor risk questionnaire from the bank
      - Their infosec team asks how we control access to data
  data-request:
    description: Handle a GDPR request from a person to access or delete their personal data.
    requests:
      - A user asks us to erase all their personal data
      - We got a subject access request
      - how do I handle a GDPR request
      - Someone wants a copy of everything we hold about them
  blog-post:
    description: Draft an article for the company blog in our tone of voice, with outline, headline and SEO keywords.
    requests:
      - Write a blog post about our new integration
      - I need an outline for an article on remote work
      - give me headline ideas and keywords for our next piece
      - Draft 800 words for the website on how we cut costs
  social-post:
    description: Write short posts for LinkedIn and other social media to promote news or events.
    requests:
      - Write a LinkedIn post about our funding
      - I need three tweets for the launch
      - promote the webinar on social
      - Something short for Instagram about the team day
  press-release:
    description: Write a press release for journalists, with quotes, boilerplate and embargo date.
    requests:
      - Draft a press release on the acquisition
      - We want to announce the partnership to the media
      - write something for journalists under embargo until Tuesday
      - Prepare the official announcement for the newswire
  request-leave:
    description: Request time off, such as vacation, sick leave or parental leave, and check the allowance.
    requests:
      - I want to take two weeks off in August
      - How do I apply for parental leave?
      - I'm ill today. What do I need to do?
      - book PTO for next Friday
  performance-review:
    description: Write a performance review or self-assessment, with achievements, feedback and growth goals.
    requests:
      - Help me write my self-assessment
      - I have to do annual appraisals for my team
      - draft review feedback for Sam's half year
      - How do I word growth goals for a direct report?
  okr-planning:
    description: Draft quarterly objectives and measurable key results for a team.
    requests:
      - Help me write our Q3 OKRs
      - What should the team's goals be next quarter?
      - make these key results measurable
      - We need objectives for marketing for the coming three months
  laptop-support:
    description: Troubleshoot laptop, VPN, wifi and printer problems, and escalate to IT.
    requests:
      - My VPN keeps disconnecting
      - The printer on the second floor won't print
      - my macbook doesn't start
      - I can't get on the office wifi
  plan-offsite:
    description: Organise a team offsite or company event, with venue, agenda, catering and budget.
    requests:
      - Plan a two day team retreat for 15 people
      - We need a venue and food for the summer party
      - organise our next offsite
      - Put together an agenda and budget for the company away day
# No skill should be loaded for these, though many share words with one.
no skill:
  - Who owns the Acme account?
  - What time is the all-hands?
  - Did Globex pay the invoice?
  - Who wrote the last blog post?
  - When is the offsite?
  - Translate "good morning" into French
  - What's 15% of 2,400?
  - Is Priya on leave this week?
  - Which version did we release last?
  - Tell me a joke
  - Give me a quote from Shakespeare
  - Who is interviewing today?
  - What are our payment terms?
  - Where is the Madrid office?
  - How long was the outage on Monday?
  - Has the NDA with Initech been signed?
  - Remind me to call Raj at four
  - What did we decide about the logo?
  - Fix the grammar in this sentence
  - Who approved the Figma purchase?
  - What does SOC stand for?
  - When does Hansen's contract end?
  - Good morning Bob
  - Review this sentence for tone
  - How many people work in sales?
  - Post this in the general channel
  - Which hotel did Ana stay at?
  - What is the capital of Australia?
  - Who is on call this weekend?
  - Is the pull request merged yet?
