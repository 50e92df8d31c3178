"""A dam in a PyVista scene. Rendering needs OpenGL, and VTK crashes the process without it: see `child`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyvista as pv
from matplotlib import font_manager

from damwright.inputs.quantities import Array
from damwright.pictures.fields import Field, fields_of, moments, shown_cells
from damwright.pictures.planes import site_of, skin
from damwright.pictures.style import fonts, number, short
from damwright.results import Results

SIZE = (1280, 800)
_LABELLED = 30  # gauges


@dataclass
class Shown:
    stage: str
    field: str
    scale: float = 0.0  # of the deformation
    cut: tuple[Array, Array] | None = None  # a normal, which points at what is cut away, and a point
    gauges: bool = True


def half(results: Results) -> tuple[Array, Array] | None:
    """The cut that opens a 3D model at its largest cross-section."""
    site = site_of(results)
    middle = np.array([site.axis, site.station + 1e-7 * site.size, (site.base + site.top) / 2])
    return None if site.flat else (np.array([0.0, -1.0, 0.0]), middle)


def displacement(grid: pv.DataSet) -> Array:
    return np.asarray(grid.point_data.get("displacement", np.zeros(grid.points.shape)))


def coloured(results: Results, grid: pv.DataSet, field: Field) -> pv.DataSet:
    """The grid with the field as `values`, which are NaN where it is not shown, and with any displacement."""
    bare = grid.copy(deep=False)
    bare.clear_data()
    if field.at_nodes(grid):
        bare.point_data["values"] = field.values(grid)
    else:
        bare.cell_data["values"] = np.where(shown_cells(results, grid, field), field.values(grid), np.nan)
    bare.point_data["displacement"] = displacement(grid)
    return bare


def opened(grid: pv.DataSet, cut: tuple[Array, Array] | None) -> pv.PolyData:
    """What is seen of a grid. The cut is closed by a slice, which keeps the cells' own edges."""
    if cut is None:
        return skin(grid)
    parts = [
        part for part in (skin(grid).clip(cut[0], origin=cut[1]), grid.slice(cut[0], origin=cut[1])) if part.n_cells
    ]
    return skin(pv.merge(parts, merge_points=False)) if parts else pv.PolyData()


class Scene:
    def __init__(self, results: Results, off_screen: bool) -> None:
        self.results, self.flat = results, site_of(results).flat
        self.plotter: Any = pv.Plotter(off_screen=off_screen, window_size=list(SIZE), title="Damwright")
        self.plotter.set_background("white")
        if not self.flat:
            self.plotter.add_axes(viewport=(0.85, 0.0, 1.0, 0.2))

    def show(self, shown: Shown) -> None:
        moment = moments(self.results)[shown.stage]
        field = fields_of(self.results, moment)[shown.field]
        grid = coloured(self.results, moment, field)
        surface, values = opened(grid, shown.cut), np.asarray(grid["values"])
        scale = shown.scale * bool(np.any(grid["displacement"]))
        if surface.n_points:
            surface.points = surface.points + scale * surface["displacement"]
        words = f"{short(shown.stage)}: {number(np.nanmin(values))} to {number(np.nanmax(values))} {field.unit}"
        self.paint(surface, field, field.limits(values), words + f"; deformation x {scale:.3g}" * bool(scale))
        self._gauges(grid, scale, shown.gauges)

    def paint(self, surface: pv.DataSet, field: Field, limits: tuple[float, float], words: str) -> None:
        for title in list(self.plotter.scalar_bars.keys()):
            self.plotter.remove_scalar_bar(title, render=False)
        self.plotter.remove_actor("dam", render=False)
        bar = {
            "title": f"{field.title}\n",
            "fmt": "%.0f" if max(map(abs, limits)) >= 100 else "%.3g",
            "position_x": 0.3,
            "position_y": 0.02,
            "height": 0.1,
            "width": 0.45,
        }
        if surface.n_cells:
            self.plotter.add_mesh(
                surface,
                name="dam",
                scalars="values",
                cmap=field.colours,
                clim=limits,
                n_colors=16,
                nan_color="lightgrey",
                show_edges=surface.n_cells < 20_000,
                edge_color="#444444",
                edge_opacity=0.25,
                ambient=0.55,
                diffuse=0.5,
                lighting=not self.flat,
                reset_camera=False,
                render=False,
                scalar_bar_args=bar | {"title_font_size": 20, "label_font_size": 18, "color": "black"},
            )
        self.plotter.add_text(
            plain(words), "upper_edge", 11, "black", name="words", font_file=font(words), render=False
        )

    def _gauges(self, grid: pv.DataSet, scale: float, shown: bool) -> None:
        for name in ("gauges", "names-labels", "names-points"):
            self.plotter.remove_actor(name, render=False)
        if not (shown and (gauges := self.results.summary["gauges"])):
            return
        places = np.array(list(gauges.values()), dtype=float)
        found = pv.PolyData(np.insert(places, 1, 0.0, axis=1) if self.flat else places).sample(
            grid, tolerance=1e-4 * grid.length
        )
        if not (built := np.asarray(found["vtkValidPointMask"]) > 0).any():
            return
        points = (found.points + scale * found["displacement"])[built]
        names = [short(name) for name, there in zip(gauges, built, strict=True) if there]
        self.plotter.add_points(
            points,
            name="gauges",
            color="#d55e00",
            point_size=11,
            render_points_as_spheres=True,
            reset_camera=False,
            render=False,
        )
        if len(names) <= _LABELLED:
            options = {"font_size": 14, "shape_color": "white", "shape_opacity": 0.7, "margin": 2, "bold": False}
            self.plotter.add_point_labels(
                points + np.array([0.006 * grid.length, 0, 0]),  # clear of the markers
                list(map(plain, names)),
                name="names",
                show_points=False,
                text_color="black",
                always_visible=True,
                font_file=font("".join(names)),
                reset_camera=False,
                render=False,
                **options,
            )

    def aim(self, bounds: Any = None) -> None:
        """From the right bank, a little downstream; square on for a 2D model."""
        self.plotter.enable_parallel_projection()
        self.plotter.view_vector((0, -1, 0) if self.flat else (0.75, -1, 0.5), (0, 0, 1), render=False)
        if bounds is not None:
            self.plotter.reset_camera(render=False, bounds=bounds)
        points = np.asarray(self.plotter.actors["dam"].mapper.dataset.points) - self.plotter.camera.focal_point
        right = np.cross(self.plotter.camera.direction, (0, 0, 1))
        right /= np.linalg.norm(right)
        frame = np.array([right, np.cross(right, self.plotter.camera.direction)])
        seen = points @ frame.T
        shift = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ frame
        self.plotter.camera.position, self.plotter.camera.focal_point = (
            self.plotter.camera.position + shift,
            self.plotter.camera.focal_point + shift,
        )
        self.plotter.camera.parallel_scale = (np.ptp(seen, axis=0) * [0.56 * SIZE[1] / SIZE[0], 0.68]).max()


def plain(text: str) -> str:
    """VTK reads text between dollar signs as mathematics, and a bar as a table's column."""
    return text.replace("$", r"\$").replace("|", "¦")


def font(text: str) -> str:
    """VTK takes one font file, and falls back on no other."""
    return str(font_manager.findfont(fonts()[0 if max(text, default="") < "\u2e80" else -2]))
