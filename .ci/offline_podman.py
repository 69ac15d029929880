"""Harbor's Podman back end, without the network sidecar whose image must be pulled."""

from pathlib import Path

from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.environments.podman import PodmanEnvironment


class OfflinePodman(PodmanEnvironment):
    @staticmethod
    def _requires_egress_control(**_policies: object) -> bool:
        return False

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        # True, because the overlay gives every container no network at all.
        return super().capabilities.model_copy(update={"disable_internet": True})

    @property
    def _docker_compose_paths(self) -> list[Path]:
        return [*super()._docker_compose_paths, Path(__file__).with_name("overlay.yaml")]
