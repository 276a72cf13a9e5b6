"""Words that show how a sentence is meant, in the form of `bob.memory.phrases`."""

from bob.memory.phrases import Phrase

# At the start of a sentence.

ASKS = Phrase(
    "who|whose|why|which|how|(?:what|where|when)(?:'s| (?:is|are|was|were|do|does|did|will|should|can|time|about))"
    "|(?:is|are|was|were|does|did|should|could|would|shall)(?:n't)?|(?:do|can|will|have|has|am|don't|can't|won't)"
    " (?:we|i|you|they|he|she|it|the|our|anyone|someone)|any (?:idea|chance|news|update)s?|anyone|i wonder|wondering",
    "wer|wie|warum|wann|wo|welche[rs]?|ist|sind|kannst|können|hast du|haben wir|gibt es",
    r"qui|comment|pourquoi|quel(?:le)?s?|est-ce|\w+-(?:tu|vous|nous)",
    "quién|cuál|puedes|sabes",
    "quem|qual|será que|você pode",
)
REQUESTS = Phrase(
    "summari[sz]e|translate|proofread|explain|rewrite|tell|remind|give|suggest|calculate|shorten|brainstorm|let's"
    # These are nouns too, as in "list prices exclude VAT", so they count only before an object.
    "|(?:draft|write|send|find|create|make|help|let|add|put|take|look|ask|show|list|check|fix|prepare|compare|convert"
    "|ignore|save|try|see|get|go|keep|reply|turn|book|schedule|post|review"
    "|update|plan|email|ping|call|draw|set|forward)"
    r"(?= (?:an?|the|th[ia]s|that|these|me|my|it|us|our|him|her|them|up|out|to|for|at|in|into|if|sure|some|all|every\w*"
    r"|how|what|why|whether|two|three|five|\d+)\b| @?(?-i:[A-Z][a-z])|\W*$)"
    "|i(?: need| want|'d like| would like) (?:you|a|an|some|help|to)",
    "schreibe?|fasse?|übersetze?|erkläre?|schicke?|gib|hilf|erstelle?|mach|zeige?",
    "écris|rédige|résume|traduis|explique|envoie|donne|aide|fais",
    "escribe|redacta|traduce|explica|envía|dame|ayúdame|haz",
    "escrev[ae]|redija|resuma|traduza|envie|ajude|faça",
)
INSTRUCTS = Phrase("always|never|don't|do not", "", "", "", "")
# A clause that opens with one of these starts a new thought: "we bill net 45, can you draft the invoice?"
TURNS_TO_BOB = Phrase(
    "(?:can|could|would|will) you|please|(?:what|how|when|who|where)(?:'s| (?:is|are|do|does|should|many|much))"
    "|(?:draft|write|send|make|give|tell|remind|update|add|put|keep|use|pick|find"
    "|book) (?:a|an|the|this|that|me|it|them|him|her)",
    "kannst du|bitte",
    "peux-tu|tu peux",
    "puedes",
    "você pode",
)
RETRACTS = Phrase(
    "scratch that|ignore (?:that|this|me)|never ?mind|i meant|i was wrong|my (?:bad|mistake)|correction|typo"
    "|(?:that|this|which)(?:'s| is| was)(?: not (?:true|right|correct)|n't (?:true|right|correct)| wrong| false"
    "| outdated| out of date| a myth| a lie)|not (?:any ?more|true|really)|wait,? no"
    "|no,? wait|make that|yeah,? no$|nope$|not$",
    "ich meinte|stimmt (?:gar )?nicht|korrektur|quatsch",
    "je voulais dire|c'est faux|je me suis trompée?",
    "quise decir|quería decir|me equivoqué|no es cierto",
    "quis dizer|me enganei|não é verdade",
)
CORRECTS = Phrase("actually|sorry|oops|wait|no", "nein|doch", "pardon|en fait|non", "perdón", "desculpa|na verdade")
POINTS_BACK = Phrase(
    "he|she|they|it|his|her|their|its|these|those|you|your|(?:this|that)(?='s"
    "| is| was| one| will)|there(?! is| are|'s)",
    "er|sie|das (?=ist|war)",
    "ils?(?! y a| faut)|elles?|ça|c'est",
    "ella|ellos|eso|esto",
    "eles?|elas?|isso|isto",
)

# Anywhere in a sentence.

IMAGINES = Phrase(
    r"what if|suppose|supposing|imagine|hypothetical\w*|pretend\w*|let'?s (?:say|assume)|^say|assum(?:e|ing)|role-?play"
    "|in theory|in an? (?:ideal|perfect) world|for the sake of|thought experiment"
    "|made[-\\s]up|fictional|^(?:for )?example"
    "|as a test|just testing|true or false|(?:false|wrong) (?:statement|claim)s?|myths?(?=\\.)",
    "angenommen|stell dir vor|hypothetisch",
    "imaginons|supposons|^et si",
    "imagina|supongamos|^y si",
    "suponha(?:mos)?|^e se",
)
WISHES = Phrase(
    r"(?<!i\s)would(?:n't)?|(?:we|they|it|that|he|she)'d|i wish|if only|i hope|hopefully|if (?:\w+ ){1,3}were",
    "wären|würden|hätten|wäre es",
    "serait|serions|aurait|aurions|pourrait",
    r"ojalá|\w+ríamos|sería",
    "quem dera|tomara",
)
JOKES = Phrase(
    r"lol|lmao|rofl|jk|j/k|(?:ha){2,}h?|kidding|joking|yeah,? right|as if$|sarcasm|(?<!\S)/s"
    "|(?<=:)(?:joy|rofl|laughing|wink|upside_down_face|clown_face"
    "|rolling_on_the_floor_laughing|stuck_out_tongue\\w*)(?=:)",
    "scherz|nur spaß",
    "mdr|ptdr|je (?:rigole|plaisante)",
    "(?:ja){2,}|es broma",
    "k{3,}|(?:rs){2,}|brincadeira",
)
JOKING_FACES = "[😂🤣😜😝😉🙃🤡😆]|;-?\\)"
DOUBTS = Phrase(
    "maybe|perhaps|probably|possibly|might|apparently|supposedly|allegedly"
    "|reportedly|rumou?rs?|i (?:think|guess|believe"
    "|heard|hear|suspect|doubt|bet)|not sure|pretty sure|iirc|afaik|seems?|says"
    "|said|claims?|claimed|according to|thinks"
    "|told|lied|states|stated|denie[sd]|assumed|thought|believe[sd]",
    "vielleicht|wahrscheinlich|angeblich|ich (?:glaube|denke)|sagt|laut",
    "peut-être|probablement|apparemment|je (?:pense|crois)|selon|dit que",
    "quizás?|tal vez|probablemente|creo que|según|dice que",
    "talvez|provavelmente|acho que|disse que",
)
# What follows one of these in the same message was pasted or dictated.
INTRODUCES_TEXT = Phrase(
    r"(?:wrote|writes|sent|says|said|reads|replied|got this|pasting|forwarding|summari[sz]e|translate|proofread|rewrite"
    r"|reword|shorten|polish|draft|write|(?:this|their|his|her|the|an?) (?:e-?mail"
    r"|mail|message|letter|text|article|post))"
    r"[^:\n.?!]{0,60}:(?=\s)\s*|^(?:from|subject|fwd?):\s*|forwarded message|original message|^dear",
    r"(?:schreibt|schrieb|übersetze?|fasse?)[^:\n.?!]{0,60}:\s*|^(?:von|betreff):\s*|sehr geehrte[r]?",
    r"(?:écrit|traduis|résume)[^:\n.?!]{0,60}:\s*|^objet ?:\s*",
    r"(?:escribió|traduce)[^:\n.?!]{0,60}:\s*|^asunto:\s*|^estimad[oa]s?",
    r"(?:escreveu|traduza|resuma)[^:\n.?!]{0,60}:\s*|^assunto:\s*|^prezad[oa]s?",
)

# The words of a statement.

FILLER = Phrase(
    "fyi|btw|by the way|heads[-\\s]up|for (?:the record|context|(?:future )?reference)|just so you know|so you know"
    "|(?:please )?(?:remember|note|keep in mind)(?: that|(?= ?[:,]))|(?:quick |a )?reminder(?= ?[:,])|good to know"
    "|i meant|correction|(?:update|context|background)(?= ?:)|actually|sorry|oops"
    "|(?:hey|hi|hello|ok|okay|thanks)(?: bob)?|oh|yes"
    "|yeah|please|bob(?= ?[,:!]| (?:we|i|our) )|also|just"
    "|really|now|currently|still|these days|from now on|going forward|(?:good )?morning(?= ?[,!])|^no(?=,)",
    "übrigens|zur info|jetzt|ab sofort|auch|hallo",
    "au fait|pour info|maintenant|désormais|aussi|bonjour",
    "por cierto|ahora|también|hola",
    "aliás|agora|também|olá",
)
EMPTY = Phrase(
    "the (?:company|team)'s|the(?! (?:company|team)\\b)|an?|is|are|am|be|do|does|our|in|on|at|that",
    "der|die|das|den|dem|des|eine?[nmrs]?|ist|sind|bin|unsere?[nmrs]?|im|am|um",
    "le|la|les|l'|une?|du|est|sont|suis|notre|nos|au|en",
    "el|los|las|una|del|al|es|son|soy|está|estoy|nuestr[oa]s?|sus?",
    "o|os|uma|é|são|sou|estou|noss[oa]s?|da|em|na",
)
# Too slight to say what a statement is about, but "Raj's manager is Mei" is not "Raj is the manager of Mei".
GLUE = {
    "we": Phrase("the (?:company|team)|we|us", "wir|uns", "nous", "nosotros", ""),
    "have": Phrase("has|have", "habe|hat|haben", "", "", ""),
    "of": Phrase("of", "von", "de|d'", "", ""),
    "to": Phrase("to", "", "", "", ""),
}
SPEAKER = Phrase("i|me|my|mine|myself", "ich|mich|mir|meine?[nmrs]?", "je|j'|moi|mon|ma|mes", "yo|mis?", "eu|meu|minha")
SOMEONE = Phrase("he|she|they|it|his|her|their|its", "er|sie|seine?|ihre?", "il|elle", "ella", "ele|ela")
NEGATION = Phrase(
    r"\w+n't|cannot|dont|doesnt|isnt|wont|cant|not|no longer|no|never|nobody|none|neither|nor",
    "nicht(?: mehr)?|keine?[nmrs]?|nie(?:mals)?",
    "ne|n'|pas|jamais",
    "nunca",
    "não",
)
JOINS = Phrase("and|so|because|since(?= (?:we|i|they|it))|while|whereas", "und|weil", "et|donc", "y", "e")
BUT = Phrase("but", "aber", "mais", "pero", "mas")
# A sentence that opens with one of these still belongs to the one before it.
EXCEPTS = Phrase(
    "unless|except|but (?:only|not)|only (?:if|when|for)|provided|as long as",
    "außer|aber nur",
    "sauf",
    "salvo",
    "exceto",
)
CHECKS_BACK = Phrase(
    "right|correct|no|yes|true|is(?:n't)? (?:that|this|it)(?: still)?(?: right"
    "| true| correct| so)?|or not|i think|maybe",
    "oder|stimmt das|richtig",
    "non|n'est-ce pas",
    "verdad|cierto",
    "certo|né",
)
# A clause that opens with one of these limits its neighbour, and cannot be left out.
LIMITS = Phrase(
    "only|unless|except|if|when(?:ever)?|until|provided|as long|not|never|for|from|with|without|during|before|after"
    "|under|over|then|or|otherwise|though|although|however",
    "nur|außer|wenn|falls|bis",
    "seulement|sauf|si|jusqu'",
    "solo|salvo|excepto|hasta",
    "só|exceto|se|até",
)

# What does not belong in a note.

RANKS_PEOPLE = Phrase(
    r"(?:best|worst|weakest|strongest|laziest|slowest|smartest|top|bottom|poor|low|high) (?:\w+ )?(?:performer|engineer"
    r"|developer|designer|employee|rep|hire|candidate|person|manager|intern|analyst|seller)s?|underperform\w*"
    r"|(?:is|are) (?:\w+ )?(?:lazy|incompetent|stupid|an idiot|smarter|lazier)"
    r"|performance (?:rating|score) (?:is|was|of)"
    r"|(?:better|worse) (?:\w+ )?(?:engineer|developer|designer|manager|rep) than"
    r"|(?:is an?|rated|scored|(?:rate|give) \w+(?: an?)?) \d+(?:\.\d)?(?: ?/ ?| out of )(?:5|10)",
    "(?:schlechteste|schwächste|beste)r? (?:mitarbeiter|entwickler)(?:in)?|ist (?:faul|unfähig)",
    "(?:pire|meilleure?) (?:employée?|développeur)|est (?:nul|incompétent)e?",
    "(?:peor|mejor) (?:emplead[oa]|vendedora?)|es incompetente",
    "(?:pior|melhor) (?:funcionári[oa]|vendedora?)",
)
PERSONAL = Phrase(
    r"(?:is|am|i'm) (?:\w+ )?(?:pregnant|gay|lesbian|bisexual|trans|muslim|jewish|catholic|hindu|diabetic|depressed"
    r"|autistic|bipolar|in (?:therapy|rehab|debt|hospital)|dating"
    r"|interviewing (?:at|with))|diagnosed|chemo\w*|miscarriage"
    r"|ivf|divorc\w+|an affair|(?:has|have|had) (?:\w+ )?(?:cancer|depression"
    r"|adhd|diabetes|hiv|anxiety|epilepsy|surgery)"
    r"|(?:(?<='s\s)|(?:my|his|her) )(?:salary|home address|wife|husband|girlfriend|boyfriend|medication|therapist)"
    r"|earns [$€£]?\d\w*|lives? at \d+|(?:social security|passport) number|date of birth|was born on|votes? for the",
    "schwanger|scheidung|krebs|depressionen|privatadresse|(?:sein|ihr|mein) gehalt",
    "est enceinte|un cancer|(?:son|mon) salaire",
    "embarazada|divorcio|tiene cáncer|(?:su|mi) (?:sueldo|salario)",
    "grávida|tem câncer|(?:seu|meu) salário",
)
