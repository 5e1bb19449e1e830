"""Which variables reach a run, and how the user learns of the others."""
import re

from harness import put

SECRETS = {"GITHUB_TOKEN": "hush-1", "AWS_SECRET_ACCESS_KEY": "hush-2", "DATABASE_URL": "postgres://me:hush-3@db/app"}
PLAIN = {"EDITOR": "vi", "KEYBOARD": "us", "API_URL": "https://example.org/a"}


def environment(world, **options):
    return dict(entry.split("=", 1) for entry in world.run("env", "-0", env=SECRETS | PLAIN, **options).out[:-1]
                .split("\0"))


def names(text):
    return set(re.findall(r"\w+", str(text)))


def test_secrets_are_withheld_and_named(world):
    inside = environment(world)
    assert inside.items() >= PLAIN.items()
    assert "hush" not in str(inside)
    assert names(inside["ASKFIRST_WITHHELD"]) == set(SECRETS)


def test_flag_and_profile_pass_them_on(world):
    put(world.config / "tester.ini", "[allow]\nenv = AWS_*\n")
    inside = environment(world, flags=["--env", "GITHUB_TOKEN"])
    assert set(SECRETS) - set(inside) == names(inside["ASKFIRST_WITHHELD"]) == {"DATABASE_URL"}
    assert inside["AWS_SECRET_ACCESS_KEY"] == "hush-2"


def test_profile_sets_what_the_user_has_not(world):
    put(world.config / "tester.ini", "[profile]\nset = EDITOR=ed\nset = FLAGS=a=b c\n")
    assert environment(world).items() >= {"EDITOR": "vi", "FLAGS": "a=b c"}.items()
    put(world.config / "tester.ini", "[profile]\nset = FLAGS\n")
    assert "tester.ini:2: write set = NAME=VALUE" in world.run("true", status=125).err


def test_ps_shows_names_and_no_values(world):
    world.probe(env=SECRETS | PLAIN)
    [run] = world.listing("ps")
    assert names(run["withheld"]) == set(SECRETS)
    assert "hush" not in str(run) + str(world.listing("log"))


def test_why(world):
    profile = put(world.config / "tester.ini", "[allow]\nenv = AWS_*\n")
    answers = {name: world.why("env", name, env=SECRETS | PLAIN) for name in [*SECRETS, "EDITOR"]}
    assert {name: answer["verdict"] for name, answer in answers.items()} == {
        "GITHUB_TOKEN": "deny", "DATABASE_URL": "deny", "AWS_SECRET_ACCESS_KEY": "allow", "EDITOR": "allow"}
    assert f"{profile}:2" in answers["AWS_SECRET_ACCESS_KEY"]["reason"]
    assert "hush" not in str(answers)
