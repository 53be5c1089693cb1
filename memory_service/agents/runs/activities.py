"""Which commands are worth remembering: those that test, build, lint, migrate, deploy or push.

A run is found behind wrappers such as `uv run` and `docker compose exec`, and a project's own task is known by its
name, such as `make lint`. A command that only names a tool, such as `grep pytest`, is none.
"""

import re

COMMIT = r"git(?: -[Cc] \S+| --\S+)* commit(?: |$)"
# A program that runs a project's own named tasks, with its options and perhaps the word `run`.
_RUNNER = r"""(?x)
    (?: npm | pnpm | yarn | bun | deno | make | just | task | rake | rails | mix | composer | turbo | nx | lerna | poe
      | invoke | gradlew? | mvnw? | sbt | bazel(?:isk)? | cargo | go | dotnet | swift | flutter | dart | zig | stack
      | cabal | meson | manage\.py | django-admin | artisan | hatch | pdm | poetry | uv | mise | ng | gmake | mage
      | moon | rush | melos | lein | dune | buck2 | pants | xmake | tuist | fastlane | forge | gleam | rebar3 | cross
      | buf | helm | tauri | wasm-pack | nix | gulp | grunt | ant | mill )
    (?: [ ](?: -[CFfwjpP] | -pl | --(?:filter|prefix|cwd|dir|workspace|manifest-path) | workspace )
        [ ](?!(?:test|build)(?:[ ]|$))\S+
      | [ ][-+]\S+ | [ ]\w+=\S*
      | [ ](?: run(?:-script|-many)? | task | clean | affected | xtask | workspaces | foreach | flake )(?=[ ]) )*+
    [ ](?P<rest>(?P<task>\S+).*)
"""
_TAKES_SEVERAL_TASKS = r"(?:g?make|gradlew?|mvnw?|turbo|sbt) "
_SCRIPT = r"""(?x)
    (?P<task> \S+(?=\.(?:sh|ps1|bat)(?:[ ]|$)) | \S*/\S+
      | (?: run[-_]?tests? | deploy | migrate | lint | typecheck | (?:build|test)(?=\.) ) (?=(?:\.py)?(?:[ ]|$)) )
"""
# The words of a task's name, by which `test:unit`, `db:migrate` and `run_tests.sh` are known.
_TASKS = {
    "Migration": "migrate migration migrations",
    "Deploy": "deploy publish release",
    "Lint": "lint clippy vet typecheck types tsc tsgo analyze analyse mypy credo dialyzer eslint detekt knip phpstan",
    "Tests": "test tests runtests spec specs e2e nextest coverage verify vitest jest pytest unittest smoke itest",
    "Build": "build compile package assemble",
}
# These say that something is checked, and count only where no other word says what.
_CHECKS = frozenset("check checks validate ci precommit preflight qa quality".split())
_PROGRAMS = {
    "Tests": r"""
        pytest | py\.test | unittest | tox | nox | jest | vitest | mocha | ava | rspec | phpunit | pest | ctest | bats
      | behave | playwright[ ]test | cypress[ ]run | npm[ ]t | (?:node|tsx)(?:[ ]\S+)*?[ ]--test | gotestsum | ginkgo
      | xcodebuild(?:[ ]\S+)*?[ ]test(?:-without-building)? | karma[ ]start | jasmine | paratest | busted | prove
      | cucumber | cargo[ ](?:llvm-cov|tarpaulin) | doctest
      | (?:(?:node|tsx|ts-node|bun|ruby)(?:[ ]-\S+)*[ ](?:\S*/)?)?
        (?: test[-_][\w-]+ | [\w.-]+[._-](?:test|spec) ) \.(?:py|rb|[cm]?[jt]s)""",
    "Lint": r"""
        ruff(?![ ]format(?!.*--check)) | flake8 | pylint | mypy | (?:based)?pyright | (?:ty|pyrefly|astro)[ ]check
      | lint-imports | pyflakes | pycodestyle | bandit | py_compile | compileall | eslint | stylelint | oxlint | knip
      | (?:biome|ultracite)[ ](?:check|lint|ci) | (?:vue-)?tsc[ ].*--noEmit | tsgo | svelte-check | publint
      | golangci-lint[ ]run | staticcheck | govulncheck | rubocop | standardrb | brakeman | phpstan | psalm | phpcs
      | shellcheck | hadolint | actionlint | yamllint | swiftlint | ktlint | clang-tidy | cppcheck | luacheck | tflint
      | markdownlint(?:-cli2)? | ansible-lint | (?:pre-commit|prek)[ ]run | (?:terraform|tofu)[ ]validate
      | (?:black|isort|prettier|oxfmt|rustfmt|stylua|(?:cargo|deno)[ ]fmt|mix[ ]format)[ ].*--check\S* | dprint[ ]check
      | dotnet[ ]format[ ].*--verify-no-changes | pint[ ].*--test | (?:next|expo|swift-format|sqlfluff)[ ]lint
      | plutil[ ]-lint | node[ ](?:--check|-c) | (?:ba|z)?sh[ ]-n | php[ ]-l | ruby[ ]-c""",
    "Build": r"""
        (?:vue-)?tsc | webpack | rollup | esbuild | tsup | tsdown | ninja | msbuild | xcodebuild | cmake[ ]--build
      | (?:vite|next|nuxt|nuxi|astro|nest|gatsby|vitepress|docusaurus|mkdocs|mdbook|jekyll|maturin|wails|eas)[ ]build
      | (?:docker|podman)(?:[ -]compose|[ ]buildx)?(?:[ ]-f[ ]\S+)*[ ]build | (?:build|hugo)(?:$|(?=[ ][-.]))
      | (?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?|javac|kotlinc|rustc|swiftc)[ ].*\.(?:c|cc|cpp|java|kt|rs|swift)
      | sphinx-build | latexmk | (?:pdf|xe|lua)latex | typst[ ]compile | cargo[ ]check
      | mvnw?(?:[ ]clean|[ ]-\S+)*[ ]install
      | make(?: [ ]-j(?:[ ]?\d+|\$\S+)? | [ ]-[skB] | [ ]clean(?=[ ]) | [ ]\w+=\S* | [ ]-C[ ]\S+ | [ ]all )*$""",
    "Migration": r"""
        (?:alembic(?:[ ]-c[ ]\S+)?|flask[ ]db)[ ](?:upgrade|downgrade)
      | prisma[ ](?:migrate[ ](?:dev|deploy|reset)|db[ ]push)
      | (?:flyway|drizzle-kit)[ ].*\bmigrate | liquibase[ ]update | knex[ ]migrate:\w+ | sequelize(?:-cli)?[ ]db:migrate
      | (?:diesel|typeorm)[ ]migration[ :]run | sqlx[ ]migrate[ ]run | (?:goose|dbmate)[ ].*\b(?:up|down)
      | dotnet[ ]ef[ ]database[ ]update | supabase[ ]db[ ]push""",
    "Deploy": r"""
        kubectl(?:[ ]-\S+(?:[ ][^-\s]\S*)?)*?[ ](?:apply|rollout[ ](?:restart|undo|status))
      | helm[ ](?:install|upgrade|rollback) | railway[ ]up | twine[ ]upload | gem[ ]push
      | (?:terraform|tofu)(?:[ ]-\S+)*[ ]apply | pulumi[ ]up | ansible-playbook | vercel[ ]--prod
      | (?:fly|flyctl|vercel|netlify|wrangler|firebase|serverless|sls|cdk|sam|sst|kamal|gcloud|aws|cap|eb)
        (?:[ ][a-z-]+){0,2}[ ]deploy""",
    "Push": r"git(?:[ ]-[Cc][ ]\S+|[ ]--\S+)*[ ]push | (?:docker|podman)[ ]push",
}
_DOES_NOTHING = r"""(?x)
    [ ](?: --(?:help|version|dry-run|collect-only|co|list|listTests|list-tests|watch|watchAll|showConfig|init)
         | -(?:h|list|version|showBuildSettings|showdestinations|showsdks|resolvePackageDependencies) )
    (?:=(?!false)\w+)? (?:[ ]|$)
  | ^\S+[ ](?:-V|version|help|init|list)$ | ^(?:tsc|eslint|vitest|jest|rspec|rubocop)[ ]-v$
  | ^(?:ruff[ ](?:rule|config|clean)|make[ ]-n|(?:npm|bun|pnpm)[ ]ci|(?:go|cargo|dotnet|swift)[ ]run)\b
"""
_NOT_A_RUN = frozenset("watch dev serve setup install create new make generate gen status list clean start".split())


def activity(program: str) -> str | None:
    """`Tests`, `Build`, `Lint`, `Migration`, `Deploy` or `Push`, for a step's program."""
    if re.search(_DOES_NOTHING, program):
        return None
    if known := _of_program(program):
        return known
    if runner := re.match(_RUNNER, program):
        tasks = runner["rest"].split(" -")[0].split() if re.match(_TAKES_SEVERAL_TASKS, program) else [runner["task"]]
        # A package manager also runs the programs that it installed, as in `pnpm playwright test`.
        return next(filter(None, map(_of_task, reversed(tasks))), None) or _of_program(runner["rest"])
    script = re.match(_SCRIPT, program)
    return _of_task("/".join(script["task"].split("/")[-2:])) if script else None


def _of_program(program: str) -> str | None:
    program = re.sub(r"^([\w-]+)@\S+", r"\1", program)
    return next((name for name, known in _PROGRAMS.items() if re.match(rf"(?x)(?:{known})(?:[ ]|$)", program)), None)


def _of_task(task: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", task).lower().replace("type-check", "typecheck")
    words = re.findall(r"[a-z0-9]+", spaced)
    named = next((name for word in words for name, known in _TASKS.items() if word in known.split()), None)
    # `build:dev` and `deploy:dev` name a target, while `dev:test` starts a server.
    if not _NOT_A_RUN.isdisjoint(words[:-1] if words[-1:] == ["dev"] else words):
        return None
    return named or (None if _CHECKS.isdisjoint(words) else "Lint")
