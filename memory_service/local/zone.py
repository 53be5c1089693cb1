"""This machine's time zone, as a caller tells it to the service."""

import os
import time

HEADER = "Memory-Time-Zone"


def own_zone() -> str:
    """Its name if it has one, then today's offset for a service that does not know the name: `Asia/Tokyo, +09:00`."""
    minutes = time.localtime().tm_gmtoff // 60
    offset = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    setting = os.environ.get("TZ", "/etc/localtime").lstrip(":")
    name = os.path.realpath(setting).partition("zoneinfo/")[2] if setting.startswith("/") else setting
    is_a_name = "/" in name and name.isascii() and all(char.isalnum() or char in "/_+-" for char in name)
    return f"{name}, {offset}" if is_a_name else offset
