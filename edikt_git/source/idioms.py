"""How one statement does nothing, or checks something, in the spelling of any language that we read."""

UNFINISHED = (
    r"(?i:not[ _]?(?:yet[ _]?)?implemented|unimplemented|\btodo\b|\bfixme\b|\btbd\b|\bstub|placeholder"
    r"|implement (?:me|this|later)|coming soon)"
)
# In a comment or a message. `return todo` is no admission, and nor is a docstring about a todo list.
ADMITS = rf"(?:#|//|/\*|\([\"'])(?:.*(?:TODO|FIXME)|\W*(?:\w+ ){{,3}}{UNFINISHED})"
STOPS = r"(?:raise|throw|panic|todo!|unimplemented!|fatalError|preconditionFailure|fail|abort)"
NOTHING = (
    r"(?:None|nil|null!?|undefined|default!?|[Ff]alse|0(?:\.0)?|-1|\"\"|''|\[:?\]|\{\}|\(\)|vec!\[\]"
    r"|Task\.CompletedTask"
    r"|(?:dict|list|set|tuple|(?:Default|Vec|String|HashMap)::(?:default|new)|[\w.]+\.(?:[eE]mpty\w*|of)"
    r"|new \w*(?:List|Map|Set)(?:<.*>)?)\(\)"
    r"|[sS]tring\.Empty|<></>|NotImplemented|&?[\w.\[\]*]+\{\})(?: as \w+)?"
)
CONSTANT = rf"(?:{NOTHING}|[Tt]rue|[\d.]+|\"[^\"{{$\\]*\"|'[^']*'|\w+)"
WRAPPED = r"(?:return\b ?|await )?(?:(?:Ok|Some|Promise\.resolve|Task\.FromResult)\()?(?:{0}(?:, ?{0})*)?\)?"
PATTERNS = {
    "placeholder": rf"(?:{STOPS}\b|(?:return\b.*)?(?:Err|errors\.|reject)).*(?:{UNFINISHED}|UnsupportedOp)"
    rf"|return <\w+>[^<]*{UNFINISHED}[^<]*</\w+>$|(?:todo|unimplemented)!|fatalError\(\)",
    "inert": r"|pass|\.\.\.|[rfb]?(?:\"\"\"|''').*|(?:let )?_(?:, _)* = [\w, ]+|del [\w, ]+|void \w+"
    r"|t\.(?:Parallel|Helper)\(\)",
    "prints": r"(?:print|println!?|eprintln!|puts|warn|console\.\w+|fmt\.Print\w*|t\.Logf?|Console\.Write\w*"
    r"|System\.out\.print\w*"
    r"|(?:self\.|this\.)?_?(?i:log|logger|logging)\.\w+)[ (].*",
    "nothing": WRAPPED.format(NOTHING),
    "constant": WRAPPED.format(CONSTANT),
    "asserts": r"[^({\n]*?(?:(?i:assert|expect|verif|check|requir|should|must|ensure|validate|fail|raises"
    r"|throw|panic|snapshot|match))"
    r"|(?s:.*)\)\s*\.(?i:should|must|expect|assert|andExpect|verify)",
    # Such as `assert True`, `expect(1).toBe(1)` and `assert.True(t, true)`.
    "vacuous": r"(?i)(?![^(]*(?:fail|throw|raise))(?=[\w.#]*(?:assert|expect|require))"
    r"(?![\w.]*(?:called|awaited))[\w.#]++!?"
    r"(?:[\s(),=]|true\b|[\d.]++(?![a-z])|t,|\"[^\"{]*\"|'[^'{]*'|\.(?:to|is)\w*+|\b(?:be|eq|is)\b)++",
}  # fmt: skip
