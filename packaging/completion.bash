# shellcheck shell=bash
# Bash completion for deskgrid's programs. Commands, options and their values are read from the
# --help of the program that is being typed. It needs nothing of the package bash-completion.

# The functions share the locals of _deskgrid: program, typed and help.

_deskgrid_offer() { # WORDS
    local word words
    IFS=$' \n' read -rd '' -a words <<<"$1"
    for word in "${words[@]}"; do
        [[ $word != "$typed"* ]] || COMPREPLY+=("$word")
    done
}

_deskgrid_offer_paths() { # COMPGEN_OPTION
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$1" -- "$typed")
}

# A master that is down must not hold up the shell.
_deskgrid_offer_listed() { # LISTING ELEMENT ATTRIBUTE
    _deskgrid_offer "$(timeout 2 "$program" "$1" --xml 2>/dev/null </dev/null |
        sed -n "s/^ *<$2\( [^>]*\)\? $3=\"\([A-Za-z0-9._-]*\)\".*/\2/p")"
}

# Offers what a word in capitals stands for.
_deskgrid_offer_kind() { # PLACEHOLDER
    case $1 in
    JOB) _deskgrid_offer_listed jobs job id ;;
    DIR | FOLDER) _deskgrid_offer_paths -d ;;
    FILE | PATH | PLAN | GLOB | ARG | *.*[a-z]) _deskgrid_offer_paths -f ;;
    PROGRAM | COMMAND)
        _deskgrid_offer_paths -f
        [[ -z $typed || $typed == */* ]] || _deskgrid_offer_paths -c
        ;;
    esac
}

# Sets `values` to the option's placeholders, and `meaning` to its help.
_deskgrid_look_up() { # OPTION
    local line term
    values=() meaning=
    while IFS= read -r line; do
        [[ $line == '  -'* ]] || continue
        line=${line#  }
        term=${line%%  *}
        line=${line#"$term"}
        if [[ "$term " == "$1 "* || $line =~ ^\ +\(or\ (-[^ ]*,\ )*"$1"[,\)] ]]; then
            read -ra values <<<"$term"
            values=("${values[@]:1}") meaning=$line
            return
        fi
    done <<<"$help"
}

# Choices end the help, as in "between ranks: auto (the default), udp or tcp".
_deskgrid_offer_value() { # PLACEHOLDER MEANING
    local list
    case $1 in
    KIND | METHOD | POLICY | SIGNS)
        list=$(sed -E 's/ \([^)]*\)//g; s/.*: |any of //; s/,| or / /g' <<<"$2")
        _deskgrid_offer "$list"
        ;;
    *) _deskgrid_offer_kind "$1" ;;
    esac
}

# Offers the next operand of each form in the usage that fits those so far.
_deskgrid_offer_operand() { # SKIPPED_WORDS OPERAND...
    local skip=$1 form words index
    shift
    while read -ra words; do
        ((${#words[@]})) || continue
        while ((${#words[@]} <= $#)) && [[ ${words[-1]} == *... ]]; do words+=("${words[-1]}"); done
        words=("${words[@]%...}")
        for ((index = 0; index < $#; index++)); do
            form=${words[index]:-}
            [[ $form == [A-Z]* || $form == "${*:index+1:1}" ]] || continue 2
        done
        form=${words[$#]:-}
        if [[ $form == NAME && ${1:-} == slave ]]; then
            _deskgrid_offer_listed slaves slave name
        elif [[ $form == [a-z]* ]]; then
            _deskgrid_offer "$form"
        else
            _deskgrid_offer_kind "$form"
        fi
    done < <(sed -E "/^$/,\$d; s/^(Usage:)? +([^ ]+ ?){$skip}//
        s/\[(OPTION|-)[^]]*\]\.*//g; s/--[a-z-]+( [A-Z][A-Za-z.]*)?//g; s/[][]//g
        s/ \| /\n/g" <<<"$help")
}

# Sets `words` to those up to the cursor. Unlike COMP_WORDS, they are not cut at = and :.
_deskgrid_split() {
    local index rest=${COMP_LINE:0:COMP_POINT} word
    words=()
    for ((index = 0; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        ((index < COMP_CWORD)) || word=${rest#"${rest%%[![:space:]]*}"}
        if ((index == 0)) || [[ $rest == [[:space:]]* ]]; then
            words+=("$word")
        else
            words[-1]+=$word
        fi
        rest=${rest#*"${COMP_WORDS[index]}"}
    done
}

_deskgrid() {
    local program=${1/#\~/$HOME} typed=$2 help words word values=() meaning operands=() skip=1
    COMPREPLY=()
    _deskgrid_split

    if [[ ${program##*/} == deskgrid ]]; then
        if ((${#words[@]} == 2)) || [[ ${words[1]} == help ]]; then
            help=$("$program" --help 2>/dev/null)
            [[ $typed == -* ]] || help=${help%Options:*}
            _deskgrid_offer "$(sed -n 's/^  \([a-z-]*\) .*/\1/p' <<<"$help")"
            return
        fi
        skip=2
    fi
    help=$("$program" "${words[@]:1:skip-1}" --help 2>/dev/null) || return

    for word in "${words[@]:skip:${#words[@]}-skip-1}"; do
        if ((${#values[@]})); then
            values=("${values[@]:1}")
        elif [[ $word == -* ]]; then
            _deskgrid_look_up "$word"
        elif [[ ${help%%$'\n'*} == *'PROGRAM [ARG]'* ]]; then
            _deskgrid_offer_paths -f # the rest is the program's
            return
        else
            operands+=("$word")
        fi
    done

    word=${words[-1]}
    [[ $word != -*=* ]] || _deskgrid_look_up "${word%%=*}"
    if ((${#values[@]})); then
        _deskgrid_offer_value "${values[0]}" "$meaning"
    elif [[ $word == -* ]]; then
        _deskgrid_offer "$(sed -n 's/^  \(-[^ ]*\).*/\1/p' <<<"$help")"
    else
        _deskgrid_offer_operand "$skip" "${operands[@]}"
    fi
}

complete -F _deskgrid deskgrid deskgrid-master deskgrid-slave deskgrid-slave-static \
    deskgrid-checkpoint minimpiexec
