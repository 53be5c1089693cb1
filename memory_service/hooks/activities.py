"""Which commands are worth remembering: those that test, build, lint, migrate, deploy or push."""

import re

# A program that runs a project's own named tasks, with its options and perhaps the word `run`.
_RUNNER = r"""(?x)
    (?: npm | pnpm | yarn | bun | deno | make | just | task | rake | rails | mix | composer | turbo | nx | lerna | poe
      | invoke | gradlew? | mvnw? | sbt | bazel(?:isk)? | cargo | go | dotnet | swift | flutter | dart | zig | stack
      | cabal | meson | manage\.py | django-admin | artisan | hatch | pdm | poetry | uv | mise | ng )
    (?: [ ](?: -[CFfw] | --(?:filter|prefix|cwd|dir|workspace) | -pl | workspace )[ ]\S+ | [ ][-+]\S+ | [ ]\w+=\S*
      | [ ](?: run(?:-script)? | task | clean ) )*
    [ ](?P<task>\S+)
"""
_SCRIPT = r"(?P<task>\S+)\.(?:sh|ps1)\b|(?P<bare>run_?tests|deploy|migrate)(?:\.py)?(?: |$)"
# The words of a task's name, by which `test:unit`, `db:migrate` and `run_tests.sh` are known.
_TASKS = {
    "Migration": "migrate migration migrations",
    "Deploy": "deploy publish release",
    "Lint": "lint clippy vet typecheck types tsc analyze mypy credo",
    "Tests": "test tests runtests spec specs e2e nextest coverage verify vitest jest",
    "Build": "build compile package assemble",
}
_PROGRAMS = {
    "Tests": r"""
        pytest | py\.test | unittest | tox | nox | jest | vitest | mocha | ava | rspec | phpunit | pest | ctest | bats
      | behave | playwright[ ]test | cypress[ ]run | node[ ]--test | npm[ ]t | xcodebuild[ ].*\btest""",
    "Lint": r"""
        ruff(?![ ]format(?!.*--check)) | flake8 | pylint | mypy | (?:based)?pyright | ty[ ]check | lint-imports | eslint
      | stylelint | oxlint | (?:biome|ultracite)[ ](?:check|lint|ci) | golangci-lint | staticcheck | rubocop | phpstan
      | shellcheck | hadolint | actionlint | yamllint | swiftlint | ktlint | clang-tidy | pre-commit[ ]run
      | (?:black|isort|prettier|cargo[ ]fmt)[ ].*--check | (?:vue-)?tsc[ ].*--noEmit | terraform[ ]validate""",
    "Build": r"""
        (?:vue-)?tsc | webpack | rollup | esbuild | ninja | msbuild | xcodebuild | build | cmake[ ]--build
      | (?:vite|next|nuxt|astro|mkdocs|docker|podman|docker[ -]compose|docker[ ]buildx)[ ]build | sphinx-build
      | cargo[ ]check | mvnw?(?:[ ]clean|[ ]-\S+)*[ ]install | make(?:[ ]-j[ ]?\d*|[ ]-C[ ]\S+|[ ]all)*$""",
    "Migration": r"""
        (?:alembic(?:[ ]-c[ ]\S+)?|flask[ ]db)[ ](?:upgrade|downgrade)
      | prisma[ ](?:migrate[ ](?:dev|deploy|reset)|db[ ]push)
      | (?:flyway|drizzle-kit)[ ].*\bmigrate | liquibase[ ]update | knex[ ]migrate:\w+ | sequelize(?:-cli)?[ ]db:migrate
      | (?:diesel|typeorm)[ ]migration[ :]run | sqlx[ ]migrate[ ]run | (?:goose|dbmate)[ ].*\b(?:up|down)
      | dotnet[ ]ef[ ]database[ ]update | supabase[ ]db[ ]push""",
    "Deploy": r"""
        kubectl(?:[ ]-\S+(?:[ ][^-\s]\S*)?)*?[ ](?:apply|rollout[ ](?:restart|undo|status))
      | helm[ ](?:install|upgrade|rollback) | railway[ ]up
      | (?:terraform|tofu)(?:[ ]-\S+)*[ ]apply | pulumi[ ]up | ansible-playbook | twine[ ]upload | vercel[ ]--prod
      | (?:fly|flyctl|vercel|netlify|wrangler|firebase|serverless|sls|cdk|sam|sst|kamal|gcloud|aws|cap|eb)
        (?:[ ][a-z-]+){0,2}[ ]deploy""",
    "Push": r"git(?:[ ]-[Cc][ ]\S+|[ ]--\S+)*[ ]push | (?:docker|podman)[ ]push",
}
_DOES_NOTHING = r" (?:--(?:help|version|dry-run|collect-only|co|list|listTests|watch|watchAll)|-h)(?:=\w+)?(?: |$)"
_NOT_A_RUN = frozenset("watch dev serve setup install create new make generate status list clean".split())


def activity(program: str) -> str | None:
    """`Tests`, `Build`, `Lint`, `Migration`, `Deploy` or `Push`, for a step's program."""
    if re.search(_DOES_NOTHING, program.replace("--watchAll=false", "").replace("--watch=false", "")):
        return None
    for name, pattern in _PROGRAMS.items():
        if re.match(rf"(?x)(?:{pattern})(?:[ ]|$)", program):
            return name
    found = re.match(_RUNNER, program) or re.match(_SCRIPT, program)
    if found is None:
        return None
    task = found["task"] or found["bare"]
    words = re.findall(
        r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", task).lower().replace("type-check", "typecheck")
    )
    if task == "check":
        return "Lint"
    if not _NOT_A_RUN.isdisjoint(words):
        return None
    return next((name for word in words for name, known in _TASKS.items() if word in known.split()), None)
