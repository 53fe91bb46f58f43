"""Write PROJ's answers to proj.jsonl, one system a line, for TestAgreesWithPROJ."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyproj import CRS, Transformer
from pyproj._crs import CoordinateOperation
from pyproj.crs import BoundCRS, CompoundCRS

Case = dict[str, object]

# Given in every spelling: each family, and each oddity of units, axes and meridians.
SPELLED = [2263, 2154, 3035, 3857, 5070, 32756, 2046, 27572, 3571, 2193]
SPELLED += [28992, 3031, 2056, 3375, 5514, 3388, 3068, 54008, 54009]
# Given by code: southern and tangent cones, a polar centre, odd feet, Ferro.
CODED = [3577, 3112, 3448, 6932, 2222, 2136, 31281, 3338, 3460, 9549, 6677, 3174]
CODED += [3395, 5041, 3413, 29873, 3078, 5513, 2314, 3851]
# Systems whose datum has one best shift throughout, and its operation.
SHIFTED = {27700: 1314, 4275: 1193, 31370: 15929, 2100: 1272, 2326: 1825}


def spellings(crs: CRS) -> list[str]:
    return [
        crs.to_wkt("WKT1_ESRI"),
        crs.to_wkt("WKT1_GDAL"),
        crs.to_wkt("WKT2_2015_SIMPLIFIED"),
        *modern(crs),
    ]


def modern(crs: CRS) -> list[str]:
    return [crs.to_wkt("WKT2_2019"), crs.to_json()]


def case(name: str, source: str, targets: list[str], area: CRS, transformer: Transformer) -> Case:
    """Take seeded points in the area of use there, and the results back again."""
    assert area.area_of_use
    west, south, east, north = area.area_of_use.bounds
    random = np.random.default_rng(1)
    lon, lat = random.uniform(west, east + 360 * (east < west), 4), random.uniform(south, north, 4)
    geographic = CRS(source)
    assert geographic.prime_meridian
    unit = np.degrees(geographic.axis_info[0].unit_conversion_factor)
    meridian = np.degrees(
        geographic.prime_meridian.longitude
        * float(geographic.prime_meridian.unit_conversion_factor)
    )
    given = np.round([(lon - meridian) / unit, lat / unit], 4)
    there = transformer.transform(*given)
    back = transformer.transform(there[0], there[1], direction="INVERSE")
    points = {"given": given, "there": there, "back": back}
    return {"name": name, "from": source, "to": targets} | {
        k: np.array(v).tolist() for k, v in points.items()
    }


def projections(codes: list[int], spelled: bool) -> Iterator[Case]:
    for code in codes:
        name = f"{'ESRI' if code > 32767 else 'EPSG'}:{code}"
        crs = CRS(name)
        base = crs.geodetic_crs
        assert base
        targets = [name, *(spellings(crs) if spelled else [])]
        source = f"EPSG:{base.to_2d().to_epsg() or 4326}"
        yield case(name, source, targets, crs, Transformer.from_crs(base, crs, always_xy=True))


def shifts() -> Iterator[Case]:
    for code, operation in SHIFTED.items():
        crs = CRS(code)
        bound = BoundCRS(crs, CRS(4326), CoordinateOperation.from_epsg(operation))
        transformer = Transformer.from_crs(4326, bound, always_xy=True)
        yield case(f"EPSG:{code} shifted", "EPSG:4326", [f"EPSG:{code}"], crs, transformer)

    # PROJ's own choice by area: Alaska, Turkey, and a way through another datum.
    for code in (26734, 2320, 28992):
        crs = CRS(code)
        transformer = Transformer.from_crs(4326, crs, always_xy=True)
        yield case(f"EPSG:{code} by area", "EPSG:4326", [f"EPSG:{code}"], crs, transformer)

    # A file's own shift, by each method, comes before the table's.
    for code, operation in {30169: 1230, 2169: 5486, 28404: 5044, 27700: 1195}.items():
        crs = CRS(code)
        bound = BoundCRS(crs, CRS(4326), CoordinateOperation.from_epsg(operation))
        targets = [bound.to_wkt("WKT1_GDAL"), *modern(bound)]
        if code == 30169:
            targets += modern(CompoundCRS("with height", [bound, CRS(5773)]))
        yield case(
            f"EPSG:{code} bound",
            "EPSG:4326",
            targets,
            crs,
            Transformer.from_crs(4326, bound, always_xy=True),
        )


def compound() -> Case:
    crs = CRS(8767)  # New York Long Island, with heights
    transformer = Transformer.from_crs(4269, crs.to_2d(), always_xy=True)
    return case("compound", "EPSG:4269", ["EPSG:8767", *spellings(crs)], crs, transformer)


def main() -> None:
    cases = [*projections(SPELLED, True), *projections(CODED, False), *shifts(), compound()]
    lines = (json.dumps(c, separators=(",", ":")) + "\n" for c in cases)
    Path(__file__).with_name("proj.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
