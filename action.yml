name: skillbench
description: Validate Agent Skills, and fail a pull request that makes one worse.
branding:
  icon: bar-chart-2
  color: blue

inputs:
  path:
    description: A skill, or a tree of skills.
    default: .
  model:
    description: The model under test, as provider/model. Separate several with spaces.
    required: true
  max-cost:
    description: The most to spend, in US dollars.
    default: "5"
  base:
    description: >-
      The revision to measure against. By default, a pull request's base branch, or the commit before a push.
      With none, as when run by hand, every skill is measured against no skill.
    default: ""
  args:
    description: More options for `skillbench run`, split at white space. Quotes are not read.
    default: ""
  workspace:
    description: Where results and the journal go. By default, skillbench-workspace in the runner's temporary folder.
    default: ""
  bubblewrap:
    description: Set to true to install the sandbox that cases with a shell need. For Debian and Ubuntu.
    default: "false"

outputs:
  summary:
    description: The path of the Markdown summary.
    value: ${{ steps.gate.outputs.summary }}
  junit:
    description: The path of the JUnit XML. Empty when the gate did not run.
    value: ${{ steps.gate.outputs.junit }}
  exit-code:
    description: 0 passed, 1 failed, 2 bad input or set-up, 3 undecided, 4 a bug in skillbench.
    value: ${{ steps.gate.outputs.exit-code }}

# Values reach the scripts only as variables: an expression inside a script would be run as code.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false

    # From this action's own files, since the name skillbench on PyPI is someone else's.
    # -I keeps a venv.py or pip.py in the checkout from being run.
    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/skillbench-venv.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$venv/bin/skillbench" >> "$GITHUB_OUTPUT"

    - id: bubblewrap
      if: inputs.bubblewrap == 'true'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq bubblewrap
        # Ubuntu restricts the user namespaces that it needs. Only a throwaway machine is ours to change.
        if [[ $RUNNER_ENVIRONMENT == github-hosted ]]; then
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - id: gate
      shell: bash
      env:
        SKILLBENCH: ${{ steps.install.outputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKSPACE: ${{ inputs.workspace }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        BEFORE_PUSH: ${{ github.event.before }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: |
        workspace=${INPUT_WORKSPACE:-$RUNNER_TEMP/skillbench-workspace}
        summary=$workspace/summary.md
        junit=$workspace/junit.xml
        mkdir -p -- "$workspace"
        rm -f -- "$summary" "$junit"

        finish() {  # Takes the exit code, and the decision and its reason in case skillbench wrote no summary.
          [[ -s $summary ]] || printf '# %s\n\n%s\n' "$2" "$3" | tee -- "$summary"
          [[ -s $junit ]] || junit=
          cat -- "$summary" >> "$GITHUB_STEP_SUMMARY"
          printf '%s\n' "summary=$summary" "junit=$junit" "exit-code=$1" >> "$GITHUB_OUTPUT"
          exit "$1"
        }

        has_key() {  # A secret that is withheld arrives as an empty variable.
          for name in $(compgen -e); do
            case $name in
              *_API_KEY | ANTHROPIC_AUTH_TOKEN | SKILLBENCH_KEY_*) [[ -z ${!name} ]] || return 0 ;;
            esac
          done
          return 1
        }

        validation=0
        "$SKILLBENCH" validate -- "$INPUT_PATH" || validation=$?
        require_valid() {
          (( validation != 0 )) || return 0
          problems=$(grep --no-messages '^- ' -- "$summary" || true)  # These are listed if the gate refused to run.
          rm -f -- "$summary"
          finish "$validation" Failed "Validation failed. The job's log says why."$'\n\n'"$problems"
        }
        only_validate() {
          require_valid
          finish 0 Undecided "The skills are valid. They were not measured, since $1."
        }
        if [[ $PULL_REQUEST && $HEAD_REPOSITORY != "$GITHUB_REPOSITORY" ]]; then
          only_validate "this pull request is from a fork"
        fi
        has_key || only_validate "no API key is set"

        base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
        base=${base:-$QUEUE_BASE}
        if [[ -z $base && $BEFORE_PUSH ]]; then
          base=$BEFORE_PUSH
          # After a forced push, or the first of a branch, even a full clone does not have that commit.
          # A shallow one is left to fail, since against no skill a harmful change would pass.
          if [[ $(git rev-parse --is-shallow-repository) == false ]] && ! git cat-file -e "$base^{commit}" 2> /dev/null; then
            base=$(git rev-parse --quiet --verify HEAD^ || true)
          fi
        fi
        # With a base, the gate refuses the invalid skills that changed. The others must not block it.
        [[ $base ]] || require_valid
        options=(--gate --max-cost "$INPUT_MAX_COST" --workspace "$workspace" --summary "$summary" --junit "$junit")
        [[ -z $base ]] || options+=(--changed-since "$base")
        set -o noglob  # The next two lines split their inputs, and must do no more.
        for model in $INPUT_MODEL; do options+=(--model "$model"); done
        for word in $INPUT_ARGS; do options+=("$word"); done

        code=0
        "$SKILLBENCH" run "${options[@]}" -- "$INPUT_PATH" || code=$?
        (( code != 2 )) || require_valid
        finish "$code" Undecided "The run ended with exit code $code and no results. The job's log says why."
