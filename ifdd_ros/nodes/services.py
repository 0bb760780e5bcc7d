"""The operator's services, all of type std_srvs/Trigger."""

import functools
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from ifdd_ros.server.server import Server


def offer(node: Node, server: Server) -> list[Any]:
    def answer(order: str, name: str | None, _request: Any, response: Any) -> Any:
        response.success, response.message = server.order(order, name)
        return response

    return [
        node.create_service(
            Trigger,
            f"~/{name}/{order}" if name else f"~/{order}",
            functools.partial(answer, order, name),
        )
        for order, name in server.fleet.desk.services()
    ]
