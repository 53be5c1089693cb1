async def test_the_console_is_served_under_a_strict_policy(api):
    response = await api.get("/")

    policy = dict(part.split(" ", 1) for part in response.headers["content-security-policy"].split("; "))
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert policy["default-src"] == policy["frame-ancestors"] == policy["trusted-types"] == "'none'"
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert set(policy.values()) == {"'none'", "'self'"}


async def test_a_file_that_the_browser_has_is_not_sent_again(api):
    first = await api.get("/console/app.js")
    again = await api.get("/console/app.js", headers={"If-None-Match": first.headers["etag"]})
    other = await api.get("/console/lib/dom.js", headers={"If-None-Match": first.headers["etag"]})

    assert (first.status_code, again.status_code, again.content, other.status_code) == (200, 304, b"", 200)


async def test_nothing_but_the_console_is_served(api):
    for path in ("/console/missing.js", "/console/%2e%2e/settings.py", "/console/lib"):
        response = await api.get(path)
        assert (response.status_code, response.json()["code"]) == (404, "route_not_found")
