"""Which commands are worth remembering: those that test, build, lint, migrate, deploy or push.

A run is found behind wrappers such as `uv run` and `docker compose exec`, and a project's own task is known by its
name, such as `make lint`. A command that only names a tool, such as `grep pytest`, is none.
"""

import re

from memory_service.agents.runs.shell import Step

COMMIT = r"git(?: -[Cc] \S+| --\S+)* commit(?: |$)"
# A program that runs a project's own named tasks, with its options and perhaps the word `run`.
_RUNNER = r"""(?x)
    (?: npm | pnpm | yarn | bun | deno | make | just | task | rake | rails | mix | composer | turbo | nx | lerna | poe
      | invoke | gradlew? | mvnw? | sbt | bazel(?:isk)? | cargo | go | dotnet | swift | flutter | dart | zig | stack
      | cabal | meson | manage\.py | django-admin | artisan | hatch | pdm | poetry | uv | mise | ng | gmake | mage
      | moon | rush | melos | lein | dune | buck2 | pants | xmake | tuist | fastlane | forge | gleam | rebar3 | cross
      | buf | helm | tauri | wasm-pack | nix | gulp | grunt | ant | mill | vp | lake | nimble | crystal | bb
      | react-scripts | vue-cli-service | electron-vite | nuxi | colcon | dbt | console | node(?=[ ]--run)
      | (?:run|dev|do|x|make|tasks?|setup|idf)(?:\.(?:sh|py))? )
    (?: [ ](?: -[CFfwjpPT] | -pl | --(?:filter|prefix|cwd|dir|workspace|manifest-path) | workspace )
        [ ](?!(?:test|build|lint|typecheck)(?:[ :]|$))\S+
      | [ ](?!--targets?=)[-+]\S+ | [ ]\w+=\S*
      | [ ](?: r(?:un(?:-script|-many)?)? | task | clean | affected | xtask | workspaces | foreach | flake | make
             | insta | miri | hack | deny )(?=[ ]) )*+
    [ ](?P<rest>(?P<task>\S+).*)
"""
_TAKES_SEVERAL_TASKS = r"(?:g?make|gradlew?|mvnw?|turbo|sbt|just) "
_RUNS_PROGRAMS = r"(?:pnpm|yarn|bun|npm) "
# The part of a script's path that may say what it does. Of a shell script that is any name, of others only a few.
_SCRIPT = r"""(?x)
    (?: (?:tasks|scripts?)/(?:lint|test|build|deploy)/[\w.-]+ | (?<![\w-])(?:tests?|e2e)/[\w-]+\.(?:sh|[cm]?[jt]s)
      | [^/]+\.(?:sh|ps1|bat)
      | (?<![^/]) (?: run[-_]?tests? | deploy | migrate | lint | typecheck | (?:test|lint|build):\S+ ) (?:\.\w+)?
      | (?<![^/]) (?:build|test)\.(?:py|rb|[cm]?[jt]s)
      | (?<=/)(?<!/usr/bin/)(?<!^/bin/) (?: build | tests? | test_\w+ | \w+[_-]tests? ) ) $
"""
# The words of a task's name, by which `test:unit`, `db:migrate` and `run_tests.sh` are known.
_TASKS = {
    "Migration": "migrate migration migrations",
    "Deploy": "deploy publish release",
    "Lint": "lint clippy vet typecheck types tsc tsgo analyze analyse mypy credo dialyzer eslint detekt knip phpstan",
    "Tests": "test tests runtests spec specs e2e nextest coverage verify vitest jest pytest unittest smoke itest",
    "Build": "build compile package assemble jar",
}
# These say that something is checked, and count only where no other word says what.
_CHECKS = frozenset("check checks validate ci precommit preflight qa quality".split())
_PROGRAMS = {
    "Tests": r"""
        pytest | py\.test | unittest | tox | nox | jest | vitest | mocha | ava | rspec | phpunit | pest | ctest | bats
      | behave | playwright[ ]test | cypress[ ]run | (?:npm|cargo)[ ]t | (?:node|tsx)(?:[ ]\S+)*?[ ]--test
      | xcodebuild(?:[ ]\S+)*?[ ]test(?:-without-building)? | karma[ ]start | jasmine | paratest | busted | prove
      | cucumber | cargo[ ](?:llvm-cov|tarpaulin) | doctest | (?:test|playwright|cypress)$
      | gotestsum | ginkgo | R[ ]CMD[ ]check | (?:g?make|(?:npm|pnpm|yarn|bun)(?:[ ]run)?)[ ]unit
      | clojure[ ]-[MX]\S*:test\S* | (?:Rscript|julia)[ ].*(?:devtools::test|testthat::test|Pkg\.test)\S*
      | (?: test[-_][\w-]+ | [\w.-]+[._-](?:test|spec) ) \.(?:py|rb|[cm]?[jt]s)""",
    "Lint": r"""
        ruff(?![ ]format(?!.*--check)) | flake8 | pylint | mypy | (?:based)?pyright | (?:ty|pyrefly|astro)[ ]check
      | lint-imports | pyflakes | pycodestyle | bandit | py_compile | compileall | eslint | stylelint | oxlint | knip
      | (?:biome|ultracite)[ ](?:check|lint|ci) | (?:vue-)?tsc[ ].*--noEmit | tsgo | svelte-check | publint
      | golangci-lint[ ]run | staticcheck | govulncheck | rubocop | standardrb | brakeman | phpstan | psalm | phpcs
      | shellcheck | hadolint | actionlint | yamllint | swiftlint | ktlint | clang-tidy | cppcheck | luacheck | tflint
      | markdownlint(?:-cli2)? | ansible-lint | (?:pre-commit|prek)[ ]run | (?:terraform|tofu)[ ]validate
      | (?:black|isort|prettier|oxfmt|rustfmt|stylua|(?:cargo|deno)[ ]fmt|mix[ ]format)[ ].*--check\S* | dprint[ ]check
      | prettier[ ]-c | (?:terraform|tofu)[ ]fmt[ ].*-check | lint-staged | lefthook[ ]run | codespell | typos | vale
      | prisma[ ]validate | biome$
      | dotnet[ ]format[ ].*--verify-no-changes | pint[ ].*--test | (?:next|expo|swift-format|sqlfluff)[ ]lint
      | plutil[ ]-lint | node[ ](?:--check|-c) | (?:ba|z)?sh[ ]-n | php[ ]-l | ruby[ ]-c""",
    "Build": r"""
        (?:vue-)?tsc | webpack | rollup | esbuild | tsup | tsdown | ninja | msbuild | xcodebuild | cmake[ ]--build
      | (?:vite|next|nuxt|nuxi|astro|nest|gatsby|vitepress|docusaurus|mkdocs|mdbook|jekyll|maturin|wails|eas)[ ]build
      | (?:docker|podman)(?:[ -]compose|[ ]buildx)?(?:[ ]-f[ ]\S+)*[ ]build | (?:build|hugo)(?:$|(?=[ ][-.]))
      | (?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?|javac|kotlinc|rustc|swiftc)[ ].*\.(?:c|cc|cpp|java|kt|rs|swift)
      | sphinx-build | latexmk | (?:pdf|xe|lua)latex | typst[ ]compile | cargo[ ](?:check|doc|b|c)
      | mvnw?(?:[ ]\S+)*?[ ]install | expo[ ]export | pio[ ]run | go[ ]install[ ]\.\S*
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
    "Push": r"git(?:[ ]-[Cc][ ]\S+|[ ]--\S+)*[ ]push | (?:docker|podman|jj[ ]git)[ ]push",
}
_DOES_NOTHING = r"""(?x)
    [ ](?: --(?:help|version|dry-run|collect-only|co|list|listTests|list-tests|watch|watchAll|showConfig|init
              |fixtures|markers|print-config|listFilesOnly|clearCache|show-only|ui|sql)
         | -(?:h|list|version|showBuildSettings|showdestinations|showsdks|resolvePackageDependencies) )
    (?:=(?!false)\w+)? (?:[ ]|$)
  | ^\S+[ ](?:-V|version|help|init|list)$ | ^(?:tsc|eslint|vitest|jest|rspec|rubocop)[ ]-v$
  | ^(?: ruff[ ](?:rule|config|clean|linter) | (?:make|just)[ ]-n | (?:just|task)[ ]--(?:show|summary) | [tn]ox[ ]-l
       | ctest[ ].*-N | (?:npm|bun|pnpm)[ ]ci | (?:go|cargo|dotnet|swift)[ ]run | swift[ ]package )\b
"""
_NOT_A_RUN = frozenset("watch dev serve setup install create new make generate gen status list clean start".split())
_PATH_CHARS = 200
_MOST_PIPES = 5


def activity(step: Step) -> str | None:
    """`Tests`, `Build`, `Lint`, `Migration`, `Deploy` or `Push`."""
    program = re.sub(r"^cargo \+\S+", "cargo", step.program)
    if re.search(_DOES_NOTHING, program):
        return None
    script = re.search(_SCRIPT, step.path[-_PATH_CHARS:])
    return _of_program(program) or _of_runner(program) or (_of_task(script[0]) if script else None)


def at_work(step: Step) -> Step:
    """The step from its run on, where something is piped into that."""
    parts = (step, *map(step.from_pipe, range(min(len(step.piped_into), _MOST_PIPES))))
    return next(filter(activity, parts), step) if step.piped_into else step


def _of_runner(program: str) -> str | None:
    if not (runner := re.match(_RUNNER, program)):
        return None
    # A package manager also runs the programs that it installed, as in `pnpm playwright test`.
    if re.match(_RUNS_PROGRAMS, program) and runner["task"] != runner["rest"]:
        if re.search(_DOES_NOTHING, runner["rest"]):
            return None
        if installed := _of_program(runner["rest"]) or _of_runner(runner["rest"]):
            return installed
    tasks = runner["rest"].split(" -")[0].split() if re.match(_TAKES_SEVERAL_TASKS, program) else [runner["task"]]
    return next(filter(None, map(_of_task, reversed(tasks))), None) or _of_program(runner["rest"])


def _of_program(program: str) -> str | None:
    return next((name for name, known in _PROGRAMS.items() if re.match(rf"(?x)(?:{known})(?:[ ]|$)", program)), None)


def _of_task(task: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", task).lower().replace("type-check", "typecheck")
    words = re.findall(r"[a-z0-9]+", spaced)
    named = next((name for word in words for name, known in _TASKS.items() if word in known.split()), None)
    # `build:dev` and `test:create-user` name a target, while `dev:test` starts a server.
    targets = ("dev", *(("create", "new", "list", "status", "install") if words[:1] == ["test"] else ()))
    if not _NOT_A_RUN.isdisjoint([*words[:1], *(word for word in words if word not in targets)]):
        return None
    return named or (None if _CHECKS.isdisjoint(words) else "Lint")
