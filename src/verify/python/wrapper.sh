#!/bin/sh
# Starts a Python program with git-shadow's sitecustomize, whatever the check did to PYTHONPATH.
program=@PROGRAM@ guard=@GUARD@
PYTHONPATH=$guard${PYTHONPATH:+:$PYTHONPATH}
export PYTHONPATH
case ${program##*/} in python* | pypy*)
  # -I and -E would ignore PYTHONPATH, so they give way to the nearest thing that does not.
  leading=yes value=no
  for word do
    shift
    case $leading,$value,$word in
      yes,yes,*) value=no ;;
      yes,no,-[WX]) value=yes ;;
      yes,no,-[WX]* | yes,no,--*) ;;
      yes,no,-?*)
        flags=${word%%[cmWX]*} rest=${word#"${word%%[cmWX]*}"}
        case $flags in *I*) export PYTHONSAFEPATH=1 PYTHONNOUSERSITE=1 ;; esac
        case $flags in *[IE]*) PYTHONPATH=$guard word=$(printf %s "$flags" | tr -d IE)$rest ;; esac
        case $rest in [cm]*) leading=no ;; [WX]) value=yes ;; esac
        [ "$word" != - ] || continue ;;
      *) leading=no ;;
    esac
    set -- "$@" "$word"
  done ;;
esac
exec "$program" "$@"
