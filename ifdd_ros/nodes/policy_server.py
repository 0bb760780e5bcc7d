"""The policy server's lifecycle: configuring acquires everything, activating only switches on."""

import functools
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn

from ifdd_ros.errors import InputError
from ifdd_ros.nodes import runtime
from ifdd_ros.nodes.inputs import PollingNode
from ifdd_ros.nodes.session import Session
from ifdd_ros.settings import Settings

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class PolicyServer(LifecycleNodeMixin, PollingNode):
    def __init__(self, settings: Settings, policy: Path | None, autostart: bool) -> None:
        PollingNode.__init__(
            self, "policy_server", automatically_declare_parameters_from_overrides=True
        )
        LifecycleNodeMixin.__init__(self)
        self.session: Session | None = None
        self.summary: dict[str, object] = {}
        self._settings, self._policy, self._autostart = settings, policy, autostart
        self._failure: Exception | None = None
        service = self._service_change_state
        service.callback = functools.partial(self._refuse_invalid, service.callback)

    def _refuse_invalid(self, change_state: Any, request: Any, response: Any) -> Any:
        """On Jazzy, a transition that this state lacks raises, and would stop the server."""
        try:
            return change_state(request, response)
        except RuntimeError as error:
            self.get_logger().error(f"cannot change state: {error}")
            response.success = False
            return response

    def start(self) -> None:
        if self._autostart:
            self.trigger_configure()
            if self._failure:
                raise self._failure
            self.trigger_activate()
            self._autostart = False

    def on_configure(self, state: Any) -> Any:
        try:
            self.session = Session(self, self._settings, self._policy)
        except Exception as error:  # rclpy would swallow it
            self._failure = error
            if not self._autostart:
                self.get_logger().error(f"cannot configure: {error}")
            return FAILURE
        return SUCCESS

    def on_activate(self, state: Any) -> Any:
        assert self.session
        self.session.activate()
        return SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        assert self.session
        self.session.deactivate()
        return SUCCESS

    def on_cleanup(self, state: Any = None) -> Any:
        session, self.session = self.session, None
        if session:
            try:
                session.deactivate()
            finally:
                session.close()
            self.summary = session.server.summary()
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    @property
    def rival(self) -> str:
        return self.session.rival if self.session else ""


def serve(
    settings: Settings, policy: Path | None, autostart: bool, ros_args: Sequence[str]
) -> dict[str, object]:
    """Run the server until a signal. However it ends, the fleet is sent home first."""
    signal.signal(signal.SIGUSR1, lambda *_: runtime.leave.set())
    with runtime.ros(settings, ros_args):
        node = PolicyServer(settings, policy, autostart)
        try:
            node.start()
            runtime.spin(node, lambda: bool(node.rival), settings.control.priority)
            if node.rival:
                raise InputError(node.rival)
        finally:
            node.on_cleanup()
            node.destroy_node()
    return node.summary
