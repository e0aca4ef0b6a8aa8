// The parts of vendor/ that the page uses.
declare namespace d3 {
    interface Scale {
        (value: number): number;
        invert(position: number): number;
        domain(): number[];
        range(): number[];
    }
    interface Axis {
        (selection: Selection): void;
        ticks(count: number): Axis;
        tickFormat(format: (value: number) => string): Axis;
        tickSizeOuter(size: number): Axis;
    }
    interface Selection {
        call<Rest extends unknown[]>(
            use: (selection: Selection, ...rest: Rest) => void,
            ...rest: Rest
        ): Selection;
    }
    interface Transform {
        k: number;
        x: number;
        rescaleX(scale: Scale): Scale;
        translate(x: number, y: number): Transform;
        scale(factor: number): Transform;
    }
    type Extent = [[number, number], [number, number]];
    interface Zoom {
        (selection: Selection): void;
        extent(extent: Extent): Zoom;
        translateExtent(extent: Extent): Zoom;
        scaleExtent(range: [number, number]): Zoom;
        filter(accepts: (event: MouseEvent) => boolean): Zoom;
        duration(milliseconds: number): Zoom;
        on(type: 'zoom', listener: (event: {transform: Transform}) => void): Zoom;
        transform: (selection: Selection, transform: Transform) => void;
        scaleBy: (selection: Selection, factor: number) => void;
        translateBy: (selection: Selection, x: number, y: number) => void;
    }
    const zoomIdentity: Transform;
    function zoom(): Zoom;
    function select(element: Element): Selection;
    function pointer(event: Event, element: Element): [number, number];
    function scaleLinear(domain: number[], range: number[]): Scale;
    function axisBottom(scale: Scale): Axis;
    function axisLeft(scale: Scale): Axis;
    function interpolateRgbBasis(colours: string[]): (fraction: number) => string;
    function range(count: number): number[];
    function sum<T>(items: Iterable<T>, value?: (item: T) => number): number;
    function extent<T>(items: Iterable<T>, value: (item: T) => number): [number?, number?];
    function maxIndex<T>(items: Iterable<T>, value?: (item: T) => number): number;
    function groups<T, Key>(items: Iterable<T>, key: (item: T) => Key): [Key, T[]][];
}
