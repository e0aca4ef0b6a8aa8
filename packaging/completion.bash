# Bash completion for numatrace. The words come from the program itself, so they are those of its version.
# It needs bash-completion 2.

# _numatrace_offer WORD...: those that go on from what follows the last comma, as in --by object,li.
_numatrace_offer() {
    local before=${cur%"${cur##*,}"}
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$*" -- "${cur##*,}")
}

# _numatrace_offer_value NAME [CHOICE...]: for a value or operand that the help calls NAME.
_numatrace_offer_value() {
    if (($# > 1)); then
        _numatrace_offer "${@:2}"
        return
    fi
    case $1 in
    DIR*) _filedir -d ;;
    FILE | MACHINE | *.DATA) _filedir ;;
    *PROGRAM*)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$cur")
        ;;
    esac
}

# _numatrace_offer_program INDEX: leaves the words from there on to that program's own completion.
_numatrace_offer_program() {
    # Bash divides --name=value into three words, so the index must be found anew among those.
    local ours offset=0
    printf -v ours %s "${words[@]:0:$1}"
    while [[ $ours ]] && ((offset < COMP_CWORD)); do
        ours=${ours#"${COMP_WORDS[offset++]}"}
    done
    _command_offset "$offset"
}

_numatrace() {
    # shellcheck disable=SC2034 # _init_completion sets all four.
    local cur prev words cword
    _init_completion -n =: || return
    local numatrace=${words[0]/#\~/$HOME}

    if ((cword == 1)) || [[ ${words[1]} == help && $cword == 2 ]]; then
        if [[ $cur == -* ]]; then
            _numatrace_offer --help --version
        else
            _numatrace_offer "$("$numatrace" completions 2>/dev/null)"
        fi
        return
    fi

    local operands option value
    local -A values=() # For each option, the name of its value and the choices; empty for a switch.
    {
        read -r operands || return
        while read -r option value; do values[$option]=$value; done
    } < <("$numatrace" completions "${words[1]}" 2>/dev/null)

    local i options_ended='' wanted=''
    for ((i = 2; i < cword; i++)); do
        if [[ $wanted ]]; then
            wanted=''
        elif [[ ! $options_ended && ${words[i]} == -- ]]; then
            options_ended=yes
        elif [[ ! $options_ended && ${words[i]} == -?* ]]; then
            wanted=${values[${words[i]}]-}
        elif [[ $operands == *ARGUMENT...* ]]; then
            _numatrace_offer_program "$i"
            return
        fi
    done

    if [[ ! $wanted && ! $options_ended && $cur == -* ]]; then
        if [[ $cur != *=* ]]; then
            _numatrace_offer "$(compgen -W "${!values[*]}" -- --)"
            return
        fi
        wanted=${values[${cur%%=*}]:-NONE}
        cur=${cur#*=}
    fi
    local -a description
    read -ra description <<<"$wanted"
    [[ $wanted ]] || description=("$operands")
    _numatrace_offer_value "${description[@]}"
}

complete -F _numatrace numatrace
