"""Finds passwords, keys, tokens and card numbers, so that they are never stored or logged.

This runs on every write. Each pattern is bounded or anchored, so time is linear in the text.
"""

import re
from collections.abc import Iterator

from bob.language import named_secrets, secret_phrases, secret_values
from bob.language.phrases import compiled, fold
from bob.language.secret_values import Found

MASK = "[hidden]"

_FAMILIES = (
    ("a Slack token", r"xox[abceoprs](?:\.xox[bp])?-(?=[\w-]{0,30}\d)[\w-]{10,}|xapp-\d-[\w-]{10,}"),
    ("a Bob token", r"bob_secret_[a-f\d]{40,}"),
    ("a Slack webhook", r"hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers|commands|actions)/[\w/]{20,}"),
    ("a Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d{5,25}/[\w-]{20,}"),
    ("a Discord token", r"[MNO][A-Za-z\d]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("an Anthropic key", r"sk-ant-[\w-]{20,}"),
    ("an OpenRouter key", r"sk-or-v1-\w{32,}"),
    ("an OpenAI key", r"sk-(?:proj|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z\d]{20,}"),
    ("a Groq key", r"gsk_[A-Za-z\d]{40,}"),
    ("an xAI key", r"xai-[A-Za-z\d]{40,}"),
    ("a Perplexity key", r"pplx-[A-Za-z\d]{40,}"),
    ("a Replicate token", r"r8_[A-Za-z\d]{35,}"),
    ("a Hugging Face token", r"hf_[A-Za-z\d]{30,}"),
    ("a GitHub token", r"gh[opsur]_[A-Za-z\d]{30,}|github_pat_\w{30,}"),
    ("a GitLab token", r"gl(?:pat|dt|rt|ptt|cbt)-[\w.-]{20,}"),
    ("an AWS key", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}(?![A-Za-z\d])"),
    ("a Google key", r"AIza[\w-]{35,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}"),
    ("an Azure key", r"(?:AccountKey|SharedAccessKey)=[\w+/=]{30,}|[\w~.]{3}\dQ~[\w~.-]{31,}"),
    ("a Stripe key", r"[sr]k_(?:live|test)_[A-Za-z\d]{12,}|whsec_[A-Za-z\d+/]{12,}"),
    ("a Square token", r"sq0(?:atp|csp)-[\w-]{22,}"),
    ("a Shopify token", r"shp(?:at|ca|pa|ss)_[a-fA-F\d]{32,}"),
    ("a Twilio key", r"SK[a-f\d]{32}(?![A-Za-z\d])"),
    ("a SendGrid key", r"SG\.[\w-]{16,32}\.[\w-]{30,}"),
    ("a Mailgun key", r"key-[a-f\d]{32}(?![A-Za-z\d])"),
    ("a Mailchimp key", r"[a-f\d]{32}-us\d{1,2}(?![A-Za-z\d])"),
    ("a Brevo key", r"xkeysib-[\w-]{40,}"),
    ("an npm token", r"npm_[A-Za-z\d]{36,}"),
    ("a PyPI token", r"pypi-AgE[\w-]{40,}"),
    ("a RubyGems key", r"rubygems_[a-f\d]{48,}"),
    ("a Docker token", r"dckr_(?:pat|oat)_[\w-]{24,}"),
    ("a DigitalOcean token", r"do[opr]_v1_[a-f\d]{60,}"),
    ("a Heroku key", r"HRKU-[\w-]{30,}"),
    ("a Netlify token", r"nfp_[A-Za-z\d]{36,}"),
    ("a Supabase key", r"sbp_[a-f\d]{40,}|sb_secret_[\w-]{20,}"),
    ("a PlanetScale token", r"pscale_(?:tkn|pw|oauth)_[\w.-]{30,}"),
    ("a Databricks token", r"dapi[a-f\d]{32,}"),
    ("a Vault token", r"hv[sbr]\.[\w-]{24,}"),
    ("a Terraform token", r"[A-Za-z\d]{14}\.atlasv1\.[\w=-]{40,}"),
    ("a Pulumi token", r"pul-[a-f\d]{40,}"),
    ("a Doppler token", r"dp\.(?:pt|st|ct|sa)\.[\w.-]{40,}"),
    ("a Tailscale key", r"tskey-[a-z]{3,10}-[\w-]{20,}"),
    ("a 1Password token", r"ops_eyJ[\w+/=-]{40,}"),
    ("an Atlassian token", r"AT[AC]TT3[\w=-]{40,}"),
    ("a Linear key", r"lin_(?:api|oauth)_[A-Za-z\d]{32,}"),
    ("a Notion token", r"(?:ntn|secret)_[A-Za-z\d]{40,}"),
    ("an Airtable token", r"pat[A-Za-z\d]{14}\.[a-f\d]{60,}"),
    ("a HubSpot token", r"pat-(?:na|eu)\d-[a-f\d-]{36,}"),
    ("a Figma token", r"figd_[\w-]{30,}"),
    ("a Postman key", r"PMAK-[a-f\d-]{50,}"),
    ("a Sentry token", r"sntry[su]_[\w+/=]{40,}"),
    ("a Grafana token", r"gl(?:sa|c)_[\w+/=]{32,}"),
    ("a New Relic key", r"NR(?:AK|II|AA)-[\w-]{27,}"),
    ("a Telegram token", r"(?:bot)?\d{8,10}:AA[\w-]{32,}"),
    ("an age key", r"AGE-SECRET-KEY-1[A-Z\d]{50,}"),
    # Cut short or mistyped, a key still gives much of itself away.
    (
        "a key or token",
        r"(?:gh[opsur]_|github_pat_|glpat-|sk-(?:proj-|ant-)?|hf_|npm_|AIza|SG\.|shpat_|dckr_pat_|pypi-|(?=AKIA))"
        r"(?=[\w.-]{0,20}[A-Z])(?=[\w.-]{0,20}\d)[\w.-]{14,}(?<!\.)",
    ),
    ("a signed token", r"eyJ[\w-]{8,400}+\.eyJ[\w-]{8,}+(?:\.[\w-]*+)?"),
)
_FAMILY = compiled("(?<![A-Za-z0-9])(?:" + "|".join(f"({pattern})" for _, pattern in _FAMILIES) + ")", re.ASCII)
# Every family is a long unbroken run. Prose has few of those, so the big pattern rarely runs.
_LONG_RUN = re.compile(r"[!-~]{15,}")

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,200}+:(?!\d{1,5}[|>?])([^\s/]{1,200})@(?=[\w\[])")
_URL_SIGNATURE = compiled(r"[?&;](?:sig|signature|x-(?:amz|goog)-signature|auth)=([\w%+/=.~-]{16,})")
_HEADER = compiled(r"\b(?:bearer|authorization[\"']?:\s{0,4}[\"']?basic)\s{1,4}([\w+/=.~-]{12,})")
_ARGUMENT = r"""['"]?((?<=['"])[^\n'"]{1,200}|[^\s'"`-][^\s'"`]{0,200})"""
# A word without which the pattern cannot match, and what comes before the password.
_COMMANDS = [
    (hint, compiled(before + _ARGUMENT, re.NOFLAG))
    for hint, before in (
        ("curl", r"\bcurl\s[^\n]{0,200}?(?:-u|--user)[ =]?['\"]?[^\s:]{1,100}:"),
        ("mysql", r"\bmysql\w{0,8}(?=\s)[^\n]{0,200}?\s-p"),
        ("mariadb", r"\bmariadb[\w-]{0,8}(?=\s)[^\n]{0,200}?\s-p"),
        ("sshpass", r"\bsshpass\s-p\s?"),
        ("login", r"\b(?:docker|podman|az|oc|cf|registry)\slogin(?=\s)[^\n]{0,200}?\s-p[ =]"),
        ("mongo", r"\bmongo(?:sh|dump|restore|export|import)?(?=\s)[^\n]{0,200}?\s-p\s"),
        ("redis-cli", r"\bredis-cli(?=\s)[^\n]{0,200}?\s-a\s"),
        ("sqlcmd", r"\bsqlcmd(?=\s)[^\n]{0,200}?\s-P\s?"),
        ("sqlplus", r"\bsqlplus\s(?:-\w\s)?\w{1,60}/"),
        ("zip", r"\b(?:un)?zip(?=\s)[^\n]{0,100}?\s-P\s"),
        ("7z", r"\b7za?\s[aex](?=\s)[^\n]{0,200}?\s-p"),
        ("ldap", r"\bldap[a-z]{3,6}(?=\s)[^\n]{0,200}?\s-w\s"),
        ("smbclient", r"\bsmbclient\s[^\n]{0,200}?-U\s?['\"]?[^\s%]{1,60}%"),
        ("htpasswd", r"\bhtpasswd\s-[A-Za-z]{0,3}b[A-Za-z]{0,3}\s\S{1,200}\s\S{1,60}\s"),
        ("chpasswd", r"\becho\s['\"]?\w{1,60}:(?=[^\n]{1,200}chpasswd)"),
        ("/user:", r"\s/user:\S{1,100}\s(?!/)"),
        ("securestring", r"(?i:ConvertTo-SecureString\s(?:-String\s)?)(?=['\"])"),
        ("identified", r"(?i:\bidentified\s(?:with\s\w{1,40}\s)?by\s)(?=')"),
        ("sudo -s", r"\becho\s(?=[^\n|]{1,200}\|\s?sudo\s-S)"),
        ("requirepass", r"\brequirepass\s(?=\S{0,40}\d)"),
    )
]
_COOKIE = compiled(r"\b(?:j?session_?id|phpsessid|session|connect\.sid)=([\w%+/=.:-]{20,})")

_CARD = re.compile(
    r"[2-6](?<![^\W_].)(?<!\w[-./#].)\d{3}"
    r"(?:\d{9,15}|([ .\xa0-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![^\W_]|[-.]\w)"
)
_CARD_ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|(?:4\d|62)\d{17}|3[47]\d{13}|3[068]\d{12}")
_IBAN_START = re.compile(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){0,4} $")
# Part of a number, or a mistyped one, fails the checksum. Only the word before it gives it away.
_NAMED_CARD = compiled(
    rf"{secret_phrases.CARD.pattern}(?:[\s_]?(?:number|num|no|nr|is|starts|with)\b\.?){{0,3}}[\s:=#\"'`*]{{0,4}}"
    r"((?:4\d|5[1-5]|3[47]|2[2-7]|6[05])(?:[ .\xa0-]?\d){10,17})(?![\w/])"
)
_OTHER_CARD = compiled(rf"{secret_phrases.OTHER_CARDS.pattern}\s$")

_FOUR_DIGITS = re.compile(r"\d{4}")


def find_secret(text: str) -> str | None:
    """Return what the first secret in the text is, such as "a Slack token". Never the secret itself."""
    return next((found.what for found in secrets_in(text)), None)


def mask(text: str) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, _ in sorted(secrets_in(text)):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def secrets_in(text: str) -> Iterator[Found]:
    """Yield the secrets in the text, in no order. Some may overlap."""
    text = fold(text)
    for run in _LONG_RUN.finditer(text):
        for match in _FAMILY.finditer(text, *run.span()):
            yield Found(*match.span(), _FAMILIES[(match.lastindex or 1) - 1][0])
    for match in _PRIVATE_KEY.finditer(text):
        yield Found(*match.span(), "a private key")
    yield from _credentials(text)
    yield from _cards(text)
    yield from named_secrets.find(text)


def _credentials(text: str) -> Iterator[Found]:
    lowered = text.lower()
    for hint, pattern, what in (
        ("://", _URL_PASSWORD, "a password in a link"),
        ("=", _URL_SIGNATURE, "a signed link"),
        ("=", _COOKIE, "a session cookie"),
        *((hint, pattern, "a password") for hint, pattern in _COMMANDS),
    ):
        for match in pattern.finditer(text) if hint in lowered else ():
            if not secret_values.is_placeholder(match[1]) and match[1].lower() not in ("password", "pass", "pwd"):
                yield Found(*match.span(1), what)
    for match in _HEADER.finditer(text) if "bearer" in lowered or "basic" in lowered else ():
        if secret_values.is_made_up(match[1]):
            yield Found(*match.span(1), "an access token")


def _has_valid_checksum(digits: str) -> bool:
    """Return whether the number passes Luhn's check."""
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(value, 10)) for value in weighted) % 10 == 0


def _cards(text: str) -> Iterator[Found]:
    for match in _CARD.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        in_iban = _IBAN_START.search(text, max(0, match.start() - 30), match.start())
        if _CARD_ISSUER.fullmatch(digits) and digits.isascii() and _has_valid_checksum(digits) and not in_iban:
            yield Found(*match.span(), "a card number")
    for match in _NAMED_CARD.finditer(text) if _FOUR_DIGITS.search(text) else ():
        if not _OTHER_CARD.search(text, max(0, match.start() - 20), match.start()):
            yield Found(*match.span(1), "a card number")
