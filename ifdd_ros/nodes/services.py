"""The operator's services, all of type std_srvs/Trigger."""

import functools
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.orders import Standing

Action = Callable[[], tuple[bool, str]]


def fleet_actions(fleet: Fleet) -> dict[str, Action]:
    def order(standing: Standing, meaning: str) -> tuple[bool, str]:
        fleet.order(standing)
        return True, meaning

    def take_out(name: str) -> tuple[bool, str]:
        fleet.take_out(name)
        return True, f"{name} goes to a pad and stays there"

    def let_back(name: str, pad: int | None = None) -> tuple[bool, str]:
        if fleet.let_back(name, pad):
            return True, f"{name} rejoins as soon as it is ready"
        if pad is None:
            return False, f"{name} may have rebooted unseen: call one of its found_at services"
        return False, f"{name} must be switched on, and report a position that fits that pad"

    actions: dict[str, Action] = {
        "home": functools.partial(order, "home", "everyone goes to a pad and stays there"),
        "hold": functools.partial(order, "hold", "everyone holds, for as long as fuel allows"),
        "resume": functools.partial(order, "fly", "the mission goes on"),
    }
    for one in fleet.aircraft:
        actions[f"{one.name}/take_out"] = functools.partial(take_out, one.name)
        actions[f"{one.name}/let_back"] = functools.partial(let_back, one.name)
        for pad in fleet.site.pads if one.reckoned else ():
            found = functools.partial(let_back, one.name, pad)
            actions[f"{one.name}/found_at_{fleet.site.names[pad]}"] = found
    return actions


def offer(node: Node, actions: dict[str, Action]) -> list[Any]:
    def answer(action: Action, _request: Any, response: Any) -> Any:
        response.success, response.message = action()
        return response

    return [
        node.create_service(Trigger, f"~/{name}", functools.partial(answer, action))
        for name, action in actions.items()
    ]
