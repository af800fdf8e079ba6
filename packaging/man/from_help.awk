# Turns a --help into roff. That has lines of usage, then paragraphs and lists. A list may have a
# heading, and each of its entries is indented, with two spaces between the term and its meaning.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/~/, "\\(ti", text)
    return text
}

# Sets the matches of the pattern in that font, where they are whole words.
function mark(text, pattern, font,    done, before, word) {
    while (match(text, pattern)) {
        before = substr(text, 1, RSTART - 1)
        word = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        if (before !~ /[A-Za-z0-9_]$/ && text !~ /^[a-z]/)
            word = "\\f" font word "\\fR"
        done = done before word
    }
    return done text
}

# What is typed as it stands is bold, and what stands for something else is in italics.
function syntax(text) {
    return mark(mark(escape(text), "(\\\\-|[a-z])(\\\\-|[a-z0-9])*", "B"), "[A-Z][A-Z_]*", "I")
}

function prose(text) {
    return "\\&" mark(escape(text), "\\\\-\\\\-(\\\\-|[a-z])+", "B")
}

function add(line) {
    body = body line "\n"
}

function add_entry(line,    term) {
    sub(/^ +/, "", line)
    if (!match(line, /   */)) {
        add(".IP\n" syntax(line))
        return
    }
    term = substr(line, 1, RSTART - 1)
    line = substr(line, RSTART + RLENGTH)
    add(".TP\n" syntax(term) "\n" prose(line))
}

# The first sentence of the description, as whatis(1) shows it.
function summary(    text) {
    text = about
    sub(/^ *(In [^:]*: )?/, "", text)
    sub(/([.:;]|, (so|where|with)) .*|\. *$/, "", text)
    return escape(tolower(substr(text, 1, 1)) substr(text, 2))
}

/^$/ {
    paragraphs++
    starts_paragraph = 1
    next
}

!paragraphs {
    sub(/^(Usage:)? +/, "")
    if (name ~ /-static$/)
        sub(/^[^ ]*/, name)
    synopsis = synopsis (synopsis ? ".br\n" : "") syntax($0) "\n"
    next
}

paragraphs == 1 { about = about " " $0 }

/^Options:$/ { add(".SH OPTIONS") }
/^[^ ].*:$/ && starts_paragraph && paragraphs > 1 {
    if ($0 != "Options:")
        add(".SS \"" escape(substr($0, 1, length($0) - 1)) "\"")
    next
}

{
    if (/^  /)
        add_entry($0)
    else
        add((starts_paragraph && paragraphs > 1 ? ".PP\n" : "") prose($0))
    starts_paragraph = 0
}

END {
    printf ".TH %s 1 %s \"deskgrid %s\" \"deskgrid manual\"\n", escape(toupper(name)), date, version
    printf ".nh\n.ad l\n.SH NAME\n%s \\- %s\n", escape(name), summary()
    printf ".SH SYNOPSIS\n%s.SH DESCRIPTION\n%s", synopsis, body
}
